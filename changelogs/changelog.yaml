---
ancestor: null
releases:
  0.1.0:
    changes:
      major_changes:
        - full_log - this callback plugin adds the result of every task to the modules' log.
          In an operator, that can be the pod's log.
        - k8s_cp - the module copies files and directories of any size in both directions. It
          skips unchanged files, supports check mode and diff mode, resumes after a broken connection,
          and never leaves half a file. It can set modes and owners, and delete and exclude
          files. With ``helper_image``, it works on images without a shell.
        - k8s_cp, k8s_drain, k8s_exec - a long task shows its progress. The modules write a
          log without secrets to ``log_file``.
        - k8s_cp, k8s_exec - a task can select pods by ``kind/name`` or ``label_selectors``,
          act on ``all_pods``, and ``wait`` for them.
        - k8s_drain - the module evicts pods in parallel, retries an eviction that a PodDisruptionBudget
          blocks, and returns when the pods are gone. It can start the replacement of a single
          replica first, and wait for replacement pods, volumes and a rebooted node. A failure
          says what blocks each pod.
        - k8s_exec - the module succeeds only on an exit code from the container runtime, detects
          a dead connection, and never runs a command twice. It streams files through stdin
          and stdout, and has ``argv``, ``chdir``, ``env``, ``creates``, ``removes`` and ``timeout``.
      release_summary: The first release has k8s_cp, k8s_exec and k8s_drain, which replace the
        kubernetes.core modules of those names. They need neither kubectl nor the Python Kubernetes
        client. They need ansible-core 2.16 or later, and Linux or macOS on amd64 or arm64.
    modules:
      - description: Copy files and directories to and from a pod.
        name: k8s_cp
        namespace: ''
      - description: Cordon, drain or uncordon a node.
        name: k8s_drain
        namespace: ''
      - description: Run a command in a pod.
        name: k8s_exec
        namespace: ''
    plugins:
      callback:
        - description: Log the result of every task as a JSON line.
          name: full_log
          namespace: null
    release_date: '2026-12-26'
  0.2.0:
    changes:
      breaking_changes:
        - k8s_cp - ``delete`` spares files that are named like a backup of this module or of
          ``ansible.builtin.copy``, such as ``app.conf.4711.2026-03-01@14:07:09~``. It does
          so also in a task without ``backup``. Remove them with ``k8s_exec``.
        - k8s_cp - a source file that is rewritten or touched more than four times a second
          fails the task, as no whole version of it can be proved. Use ``exclude`` for such
          a file.
        - k8s_cp, k8s_drain, k8s_exec - without ``-v``, the ``log`` of a failure has only the
          last six warnings and errors, with texts of up to 200 bytes. Use ``-v`` for the last
          20 records of all levels, as before.
        - k8s_cp, k8s_drain, k8s_exec - many messages are reworded, and common failures end
          with what to do. Check conditions that compare the whole ``msg``. For a pod that cannot
          be read, ``k8s_cp`` no longer quotes the API server's JSON, so test ``status`` or
          ``reason``. Short messages of kubernetes.core, such as ``Node NAME not found.``, are
          unchanged, and their help is a warning.
      bugfixes:
        - k8s_cp, k8s_drain, k8s_exec - a dict option that is given as the text of a Python
          dict, as a template can make it, keeps the backslashes, line breaks and control characters
          of its values. ``None`` is no longer read as a word.
        - k8s_cp, k8s_drain, k8s_exec - a value that is not valid UTF-8 is also refused if it
          contains the text ``\ufffd``.
        - k8s_cp, k8s_exec - a quiet stream is pinged after 5 seconds, so that a load balancer
          with an idle limit of 10 seconds no longer closes it.
        - k8s_cp, k8s_exec - behind a proxy that passes only WebSockets, a role without ``get``
          on ``pods/exec`` is named as the cause. The message was ``Upgrade request required``.
        - k8s_cp, k8s_drain, k8s_exec - a proxy's own 200 or 404 response is no longer mistaken
          for the API server's.
        - k8s_cp, k8s_drain, k8s_exec - a task continues when the client certificate from a
          credential plugin expires.
        - k8s_cp, k8s_drain, k8s_exec - a failure to print a progress line never fails a task.
        - k8s_cp - a ``helper_image`` with toybox can upload a directory.
        - k8s_cp - copies work in images with uutils, also for names that are not UTF-8 as far
          as those tools take them.
        - k8s_cp - an interrupted download resumes in an image without ``dd``, such as toybox,
          if that has ``tail``.
        - k8s_cp - under containerd 2, a copy that resumes stops the programs of its first stream.
          They stayed in the container, and could make the copy fail.
        - k8s_cp - if a source file is rewritten during the copy, one complete version of it
          arrives, or the task fails. A file that changed in the last 3 seconds is therefore
          verified by checksum, and its copy takes longer.
        - k8s_cp - if the source is removed or the destination is moved during the copy, the
          task fails and deletes nothing.
        - k8s_cp - a copy also resumes after the restart of a container that exited with 0.
        - k8s_cp - ``force=false`` keeps a destination file that appears during the copy.
        - k8s_cp - two concurrent uploads to one ``subPath`` file no longer leave a mix of both.
        - k8s_cp - check mode predicts the failure on a read-only mount, and the message names
          the volume.
        - k8s_cp - if two names differ only in case and the destination is case-insensitive,
          the task fails before it writes any file.
        - k8s_cp - in a busybox container, a copy no longer fails on a symbolic link that points
          to itself.
        - k8s_cp - new files can be copied into a read-only directory that the user owns, and
          such a copy resumes after an interruption.
        - k8s_drain - behind a proxy that buffers responses, such as nginx, the task sees within
          5 seconds that a pod is gone. That took up to 30 seconds.
        - k8s_drain - when ``wait_ready_timeout`` expires during a read of the node's lease,
          the message still says why the node is not Ready.
        - k8s_drain - the task fails if the node is uncordoned during the drain. A pod is listed
          under ``returned`` only if it can be scheduled despite the cordon.
        - k8s_drain - a repeated drain continues to wait for the replacement pods and volumes
          of an earlier one. The node's annotation ``ferry.kube/awaited`` records them.
        - k8s_drain - the task no longer evicts the pod that it runs in, and lists that pod
          under ``ignored``.
        - k8s_drain - an eviction is retried when a PodDisruptionBudget refuses it with a 403
          for too many unconfirmed evictions.
        - k8s_drain - white space around ``name``, as from another task's output, is ignored.
        - k8s_drain - a pod that is only a few seconds past its grace period is no longer blamed
          on the kubelet.
        - k8s_exec - under containerd 2, the container stops a command at its ``timeout`` after
          the connection is lost.
        - k8s_exec - the task fails if ``stdin_file`` is truncated or rewritten while it is
          read.
        - k8s_exec - ``creates`` and ``removes`` fail if the container's user lacks the permission
          to search a parent directory. They took such a path for missing.
        - k8s_exec - a background process that keeps stdout or stderr open no longer blocks
          a task that has ``timeout``, ``chdir``, ``env`` or standard input.
        - k8s_exec - ``creates`` with ``chdir`` no longer crashes if the connection breaks while
          the path is tested.
        - k8s_exec - a command that is refused as too large no longer reports ``changed``, or
          that it may have run.
        - k8s_exec - where ``sh`` is bash, the script that stops a command no longer loops for
          ever if a process ends at that moment.
        - k8s_cp, k8s_exec - a container without ``sh`` is detected under crun and CRI-O, so
          ``creates``, ``removes`` and ``helper_image`` work there.
        - k8s_cp, k8s_exec - an I/O error fails the task, and is no longer mistaken for a missing
          file.
      major_changes:
        - The connection plugin ``ferry.kube.kubectl`` makes a pod an Ansible host. It takes
          the variables of ``kubernetes.core.kubectl``, needs no kubectl, and keeps one stream
          open between tasks. For such a host, this collection's modules run on the controller.
          Without ``pod``, ``k8s_cp`` and ``k8s_exec`` mean that host's pod.
        - The inventory plugin ``ferry.kube.inventory`` makes hosts of a cluster's pods and
          nodes.
        - k8s_cp - a large file is built from the blocks of its old version where that saves
          time, so only its changed parts travel. This is on by default, and ``delta=never``
          turns it off. The result has ``bytes_transferred`` and ``bytes_reused``.
        - k8s_cp - ``source`` copies from one pod to another, also in another cluster, and with
          ``all_pods`` to every replica. The result has ``source_pod``.
        - k8s_drain - ``name`` takes a list, and ``node_selectors`` selects nodes by label.
          A drain cordons all of them first, and empties ``parallel`` at a time. The result
          has ``nodes``. ``allow_all_nodes`` permits a selection that leaves no schedulable
          node.
        - k8s_drain - check mode returns ``blockers``, a forecast of what would hold the drain
          up or what it would harm. ``preflight`` fails on those before the cordon. Check mode
          warns if the role may not list the nodes or the PersistentVolumes that the forecast
          needs.
        - 'k8s_cp, k8s_exec - ``pod: pvc/NAME`` reaches a PersistentVolumeClaim through a pod
          that the task makes from ``helper_image``, and removes. ``helper_pod`` is merged into
          that pod''s manifest.'
      minor_changes:
        - The collection includes ``examples/execution-environment.yml``, which builds an image
          for AWX and ansible-navigator.
        - On ansible-core 2.19 and later, the plugins no longer use ``unsafe_proxy`` or a result's
          ``_task``, ``_host`` and ``_result``, which ansible-core plans to deprecate.
        - k8s_cp, k8s_drain, k8s_exec - a request that started nothing is retried for up to
          30 seconds after a transient error, such as a 429, a 503 or a refused connection.
          The retry honors ``Retry-After``. A task can therefore take that long to fail if the
          API server is down.
        - k8s_cp, k8s_drain, k8s_exec - large lists are read from the API server in pages.
        - k8s_cp, k8s_drain, k8s_exec - a 401 names the credential and the server, and says
          when a token expired.
        - k8s_cp, k8s_drain, k8s_exec - the message for a misspelt or misplaced option suggests
          the one that is meant.
        - k8s_cp, k8s_drain, k8s_exec - a progress line that has not changed is repeated every
          30 seconds instead of every 4.
        - k8s_cp, k8s_drain, k8s_exec - a task warns if its host is a container with another
          connection than ``ferry.kube.kubectl``, as the module then runs there and leaves its
          executable.
        - k8s_cp - ``preserve_times`` keeps modification times. ``compare=size_and_time`` also
          skips the files whose size and time agree, without reading them.
        - k8s_cp - ``sparse`` makes holes of runs of zeros, and does not send them.
        - k8s_cp - ``include`` copies and deletes only the files that match.
        - k8s_cp - ``delete_before`` deletes before it copies, to make room.
        - k8s_cp - ``bandwidth_limit`` limits the bytes a second of the whole task.
        - k8s_cp - ``fsync`` puts the copy on the destination's disk before the task succeeds.
        - k8s_cp - ``validate`` checks the new file at the destination before it replaces the
          old one. If the check fails, the result has its ``rc``, ``exit_status``, ``stdout``
          and ``stderr``.
        - k8s_cp - ``backup`` keeps each replaced file, and returns ``backup_file`` or ``backup_files``.
        - k8s_cp - with ``helper_image``, a copy reaches the volumes of a container that does
          not run, as in CrashLoopBackOff. Such a task failed before, and now adds an ephemeral
          container.
        - k8s_cp - the result has ``changed_files``, with up to 1,000 paths. ``changed_files_omitted``
          counts the rest.
        - k8s_cp - equal diffs of several pods are shown once, under the names of those pods.
        - k8s_cp - an upload warns if it goes to only one of a workload's pods.
        - k8s_drain - ``max_unavailable`` and ``max_unavailable_per`` wait until a cordon keeps
          the cluster's unavailable nodes within a limit, also between tasks that run at the
          same time.
        - k8s_drain - ``cordon_owner`` records whose a cordon is, and an uncordon with it lifts
          no other. The result has ``was_cordoned``.
        - k8s_drain - ``exclude_namespaces`` and ``exclude_selectors`` leave pods on the node.
        - k8s_drain - ``delete_options.wait_for_jobs`` lets Jobs finish, and pods that ask not
          to be disrupted. Without it, the task warns when it evicts one.
        - k8s_drain - ``delete_options.delete_after`` deletes a pod whose eviction is still
          refused after that time.
        - k8s_drain - the task warns when it evicts a pod that has owners but no controller.
        - k8s_drain - ``wait_for_volume_detach`` puts less load on the API server, as it no
          longer lists all VolumeAttachments at each poll.
        - k8s_drain - the task warns if ``pod_selectors`` match no pod on a node that has pods
          to evict.
        - k8s_exec - a plain command without ``container`` takes one round trip less. For a
          pod with several containers, the audit log then has a refused exec request before
          the one that runs the command. Set ``container`` to avoid it.
        - k8s_exec - ``shell`` takes a script for ``sh -c``.
        - k8s_exec - ``live_output`` shows the output while the command runs, and ``output_log``
          appends it to a file whatever the outcome.
        - k8s_exec - a running command gets a progress line every 30 seconds.
        - k8s_exec - ``helper_image`` runs the command in an ephemeral container, for an image
          that lacks the program or a shell.
        - k8s_exec - with ``all_pods``, ``stdout_file`` may be ``/dev/null``.
        - k8s_exec - the message about several pods that have failed has each exit code, and
          the last line of stderr.
        - k8s_exec - a missing program is reported in one sentence, without the container runtime's
          details.
        - k8s_exec - a task that check mode skips no longer returns ``skipped`` in the way that
          ansible-core 2.22 deprecates. A registered result still has that key.
        - k8s_cp - a comparison of several files by checksum can use two processor cores in the container.
        - k8s_cp, k8s_exec - ``pod`` may be a list, and the result has ``changed_pods``, so
          one task can act on the pods that another has changed.
        - k8s_cp, k8s_exec - ``max_failures`` begins no further pod once more than that many
          have failed.
        - k8s_cp, k8s_exec - the group ``ferry.kube.pod`` takes ``module_defaults`` for these
          two, such as a ``namespace``, which ``k8s_drain`` refuses.
        - k8s_cp, k8s_exec - a task waits up to 30 seconds, instead of 10, for a kubelet or
          container runtime that is restarting.
        - k8s_cp, k8s_exec - the API server's audit log has shorter entries, as the URL of an
          exec request no longer contains the module's shell scripts.
        - k8s_cp, k8s_exec - a path of more than 4,095 bytes, or with a name of more than 255
          characters, fails the task at once.
        - k8s_cp, k8s_exec - if a pod is not found, the message names the namespace and the
          context. It says if the namespace does not exist, or if a workload has that name.
        - k8s_cp, k8s_exec - the failure for a wrong container name lists the pod's containers.
          That for a container which is not running gives its state and its last exit code,
          and that for a finished pod names its claims.
      release_summary: Pods can now be Ansible hosts, through a connection plugin and an inventory
        plugin. k8s_cp sends only the changed parts of a large file, copies from pod to pod,
        and reaches PersistentVolumeClaims. k8s_exec shows a command's output while it runs.
        k8s_drain drains several nodes, and forecasts what would hold a drain up. Every option,
        alias, default and result key of 0.1.0 is still there. Several tasks that reported a
        wrong success now fail, as the bugfixes say. The porting guide lists what else an existing
        playbook can notice.
      security_fixes:
        - k8s_cp, k8s_drain, k8s_exec - error messages no longer quote the query string of a
          URL, which can contain a command.
        - k8s_exec - messages and the log show a command's first word only up to its first ``=``
          or space, so ``PGPASSWORD=x psql`` no longer leaks the password.
    plugins:
      connection:
        - description: Run tasks in a pod, over a stream that is kept between tasks.
          name: kubectl
          namespace: null
      inventory:
        - description: Make hosts of a cluster's pods and nodes.
          name: inventory
          namespace: null
    release_date: '2026-12-31'

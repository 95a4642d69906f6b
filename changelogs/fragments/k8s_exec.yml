---
minor_changes:
  - k8s_exec - a plain command without ``container`` takes one round trip less. For a pod with several containers, the
    audit log then has a refused exec request before the one that runs the command. Set ``container`` to avoid it.
  - k8s_exec - ``shell`` takes a script for ``sh -c``.
  - k8s_exec - ``live_output`` shows the output while the command runs, and ``output_log`` appends it to a file whatever
    the outcome.
  - k8s_exec - a running command gets a progress line every 30 seconds.
  - k8s_exec - ``helper_image`` runs the command in an ephemeral container, for an image that lacks the program or a shell.
  - k8s_exec - with ``all_pods``, ``stdout_file`` may be ``/dev/null``.
  - k8s_exec - the message about several pods that have failed has each exit code, and the last line of stderr.
  - k8s_exec - a missing program is reported in one sentence, without the container runtime's details.
  - k8s_exec - a task that check mode skips no longer returns ``skipped`` in the way that ansible-core 2.22 deprecates.
    A registered result still has that key.
security_fixes:
  - k8s_exec - messages and the log show a command's first word only up to its first ``=`` or space, so
    ``PGPASSWORD=x psql`` no longer leaks the password.
bugfixes:
  - k8s_exec - under containerd 2, the container stops a command at its ``timeout`` after the connection is lost.
  - k8s_exec - the task fails if ``stdin_file`` is truncated or rewritten while it is read.
  - k8s_exec - ``creates`` and ``removes`` fail if the container's user lacks the permission to search a parent
    directory. They took such a path for missing.
  - k8s_exec - a background process that keeps stdout or stderr open no longer blocks a task that has ``timeout``,
    ``chdir``, ``env`` or standard input.
  - k8s_exec - ``creates`` with ``chdir`` no longer crashes if the connection breaks while the path is tested.
  - k8s_exec - a command that is refused as too large no longer reports ``changed``, or that it may have run.
  - k8s_exec - where ``sh`` is bash, the script that stops a command no longer loops for ever if a process ends at that
    moment.

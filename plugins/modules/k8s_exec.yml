---
# GNU General Public License v3.0 or later; see LICENSE.
DOCUMENTATION:
  module: k8s_exec
  short_description: Run a command in a pod
  version_added: 0.1.0
  author: The ferry.kube maintainers (!UNKNOWN) # ansible-test asks for that mark where there is no GitHub handle
  description:
    - Runs a command in a container, and returns its exit code and output.
    - The task succeeds only if the container runtime reports exit code 0. A lost connection fails it.
    - The module never retries a command that may have started.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
    - ferry.kube.running
    - ferry.kube.pods
  options:
    container:
      description:
        - The container, which may be a running init container.
        - The default is the container that the annotation C(kubectl.kubernetes.io/default-container) names, or else the first.
      type: str
    command:
      description:
        - The command line. Quotes and backslashes group its words. No shell reads it, so use O(shell) for pipes and variables.
        - Set one of this, O(argv) and O(shell).
      type: str
    argv:
      description: The program and its arguments as a list, which needs no quoting.
      type: list
      elements: str
    shell:
      description: A script for C(sh -c), in place of O(command) or O(argv). Windows line endings and a byte order mark are removed.
      type: str
      version_added: 0.2.0
    stdin:
      description: The text for the command's standard input.
      type: str
    stdin_add_newline:
      description: Add a newline to O(stdin), unless that is empty.
      type: bool
      default: true
    stdin_file:
      description:
        - A file to stream to standard input, in place of O(stdin). It is on the host that runs the task.
        - The task fails if it is truncated or rewritten while it is read.
        - On a local connection, a file that is not found as written is looked up under C(files/).
      type: path
    stdout_file:
      description:
        - A file to stream standard output to. It is on the host that runs the task, and is replaced only if the command succeeds.
        - Its directory must exist. With O(all_pods) or a list in O(pod), it can only be V(/dev/null).
      type: path
    live_output:
      description:
        - Print each line of both outputs while the command runs, with the pod's name if the task is for several.
        - Credentials are masked, and control sequences are removed. Of a flood, only some lines are shown.
        - It prints nothing under C(no_log). Under C(async), or on another host than the controller, it only warns. Use O(output_log) there.
      type: bool
      default: false
      version_added: 0.2.0
    output_log:
      description:
        - A file to append both outputs to as they arrive, whatever the outcome. It is on the host that runs the task.
        - A new file gets mode 0600, and its directory must exist. If the task is for several pods, each line begins with the pod's name.
        - Credentials are masked. The file is also written under C(async) and C(no_log).
      type: path
      version_added: 0.2.0
    helper_image:
      description:
        - Run the command in an ephemeral container of this image, as C(kubectl debug) does. It needs C(sh), C(cat), C(readlink) and C(sleep).
        - That container shares the network and the processes of O(container), and runs as its user. The variable C(TARGET_ROOT)
          leads to the files of O(container). O(chdir), O(creates) and O(removes) still name paths among those files.
        - It stays in the pod's spec. Later tasks reuse it, also those of M(ferry.kube.k8s_cp), and it exits after ten idle minutes.
        - A claim needs this option. The command then runs in a pod of this image, and starts in the volume's root. So do those three paths.
      type: str
      version_added: 0.2.0
    chdir:
      description: The working directory, also for O(creates) and O(removes). The container needs C(sh) for it.
      type: str
    env:
      description:
        - Environment variables to add to those of the container. The container needs C(sh) for them.
        - They travel inside the exec stream, and so stay out of the API server's audit log.
      type: dict
    creates:
      description: A path in the container, not a pattern. If it exists, the command does not run.
      type: str
    removes:
      description: A path in the container, not a pattern. If it does not exist, the command does not run.
      type: str
    timeout:
      description:
        - The seconds after which the task stops the command and its children, and fails. V(0) and no value mean no limit.
        - The processes get C(TERM), and five seconds later C(KILL). The container needs C(sh) for that.
      type: int
    strip_empty_ends:
      description: Remove trailing newlines from RV(stdout) and RV(stderr).
      type: bool
      default: false
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: partial
      details: The command never runs. O(creates) and O(removes) decide C(changed). Without them, the task is skipped.
        It adds no container for O(helper_image). If none runs, it warns and assumes a change.
    diff_mode:
      description: Can show what changes.
      support: none

EXAMPLES: |
  - name: Migrate the database
    ferry.kube.k8s_exec:
      namespace: shop
      pod: deploy/web
      wait: true
      chdir: /srv/shop
      argv: [./manage.py, migrate, --noinput]
      env:
        DATABASE_PASSWORD: "{{ database_password }}"
      timeout: 3600
      live_output: true
      output_log: migration.log

  - name: Dump a database, unless it is still to be set up
    ferry.kube.k8s_exec:
      namespace: shop
      pod: sts/db
      command: pg_dump --format custom shop
      stdout_file: shop.dump
      removes: /data/PG_VERSION

  - name: Reload every replica, one at a time, and stop at the first failure
    ferry.kube.k8s_exec:
      namespace: shop
      label_selectors: [app=web]
      all_pods: true
      parallel: 1
      max_failures: 0
      command: nginx -s reload

  - name: Ask a distroless container for its health, and list its data
    ferry.kube.k8s_exec:
      namespace: shop
      pod: api
      helper_image: busybox
      shell: wget -qO- localhost:8080/healthz && ls "$TARGET_ROOT/data"
    changed_when: false

  - name: Look for a setting
    ferry.kube.k8s_exec:
      namespace: shop
      pod: web-0
      container: nginx
      command: grep -q gzip /etc/nginx/nginx.conf
    register: gzip
    failed_when: gzip.rc | default(2) > 1
    changed_when: false

RETURN:
  rc:
    description: The exit code. Any code but 0 fails the task.
    returned: unless the command could not start, was stopped, or lost its connection
    type: int
  return_code:
    description: The same as RV(rc).
    returned: with RV(rc)
    type: int
  stdout:
    description:
      - Standard output, unless it went to O(stdout_file). Bytes that are not UTF-8 become U+FFFD.
      - Together with RV(stderr), it may have 256 MiB.
    returned: success; after a failure, as far as it has arrived
    type: str
  stderr:
    description: Standard error. The same rules apply as to RV(stdout).
    returned: with RV(stdout)
    type: str
  cmd:
    description: The program and its arguments.
    returned: with RV(stdout)
    type: list
    elements: str
  start:
    description: When the command was sent, by the clock of the host that runs the task. It is null if the command did not run.
    returned: with RV(stdout)
    type: str
    sample: "2026-03-01 14:07:09.250311"
  end:
    description: When the command ended, by the clock of the host that runs the task.
    returned: with RV(stdout)
    type: str
  delta:
    description: The time between RV(start) and RV(end).
    returned: with RV(stdout)
    type: str
    sample: "0:00:02.104577"
  timedout:
    description: The value of O(timeout), under the key C(period). The test C(ansible.builtin.timedout) of ansible-core 2.18 reads it.
    returned: when O(timeout) has expired
    type: dict
  pod:
    description: The pod's name, or C(pvc/NAME) for a claim.
    returned: once a pod is chosen, without RV(pods)
    type: str
  container:
    description: The container's name.
    returned: with RV(pod), but not for a claim, nor if it was omitted and the pod cannot be read
    type: str
  pods:
    description:
      - Each pod's own result, sorted by name or in the order of the list in O(pod). An entry has the keys of this table, C(changed),
        C(failed) and any C(msg).
      - A pod that was not tried because of O(max_failures) has C(skipped).
    returned: with O(all_pods) or a list in O(pod), in place of the values above
    type: list
    elements: dict
  changed_pods:
    description: The names of the pods whose result is C(changed), in the order of RV(pods). It may be passed to O(pod) of another task.
    returned: unless the options are refused; also for one pod, and after a failure
    type: list
    elements: str
    sample: [web-0, web-2]
    version_added: 0.2.0
  log:
    description:
      - The module's last log records. A failure has up to 6 short ones, or 20 with C(-v).
      - With C(-vvv) or E(ANSIBLE_DEBUG_LOGS), every result has up to 200. Under C(no_log) the list is empty.
    returned: on failure, and when it is asked for
    type: list
    elements: dict

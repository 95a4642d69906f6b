---
DOCUMENTATION:
  module: k8s_exec
  short_description: Run a command in a pod
  version_added: 0.1.0
  author: The ferry.kube maintainers
  description:
    - Runs a command in a container, without a shell, and returns its exit code and output.
    - The task succeeds only if the container runtime reports exit code 0. A cut stream or a dead link fails it, and a
      command that may have started is never run again.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
    - ferry.kube.pods
  options:
    container:
      description:
        - The container, which may be a running init container.
        - If omitted, the one that the annotation C(kubectl.kubernetes.io/default-container) names, else the first.
      type: str
    command:
      description:
        - The command line. Quotes and backslashes group words; nothing is expanded.
        - Exactly one of this and O(argv) is needed.
      type: str
    argv:
      description: The program and its arguments, each as it is.
      type: list
      elements: str
    stdin:
      description: Text for the command's standard input.
      type: str
    stdin_add_newline:
      description: Add a newline to O(stdin), unless that is empty.
      type: bool
      default: true
    stdin_file:
      description:
        - A file on the module's host to stream to standard input, in place of O(stdin).
        - The task fails if it is truncated or rewritten while it is read.
        - On a local connection, one that is not found as given is looked up under C(files/).
      type: path
    stdout_file:
      description:
        - A file on the module's host to stream standard output to. It is replaced only if the command succeeds.
        - Its directory must exist. It cannot be used with O(all_pods).
      type: path
    chdir:
      description: The working directory, also for O(creates) and O(removes). It needs C(sh) in the container.
      type: str
    env:
      description:
        - Variables to add to the container's. It needs C(sh) in the container.
        - They travel in the stream, and so stay out of the API server's audit log.
      type: dict
    creates:
      description: A path in the container, not a pattern. If it exists, the command does not run.
      type: str
    removes:
      description: A path in the container, not a pattern. If it does not exist, the command does not run.
      type: str
    timeout:
      description:
        - Seconds after which the command and its children are stopped, and the task fails. V(0) means no limit.
        - They get C(TERM), and five seconds later C(KILL). That needs C(sh) in the container.
      type: int
    strip_empty_ends:
      description: Remove line ends from the end of RV(stdout) and RV(stderr).
      type: bool
      default: false
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: partial
      details: The command never runs. O(creates) and O(removes) decide C(changed); without them the task is skipped.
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
      timeout: 600

  - name: Dump a database, unless it is still to be set up
    ferry.kube.k8s_exec:
      namespace: shop
      pod: sts/db
      command: pg_dump --format custom shop
      stdout_file: shop.dump
      removes: /data/PG_VERSION

  - name: Reload every replica, two at a time
    ferry.kube.k8s_exec:
      namespace: shop
      label_selectors: [app=web]
      all_pods: true
      parallel: 2
      command: nginx -s reload

  - name: Look for a setting
    ferry.kube.k8s_exec:
      namespace: shop
      pod: web-0
      container: nginx
      command: grep -q gzip /etc/nginx/nginx.conf
    register: gzip
    failed_when: gzip.rc > 1
    changed_when: false

RETURN:
  rc:
    description: The exit code. Any but 0 fails the task.
    returned: unless the command could not start, was stopped, or lost its stream
    type: int
  return_code:
    description: The same as RV(rc).
    returned: with RV(rc)
    type: int
  stdout:
    description:
      - Standard output, unless it went to O(stdout_file). Bytes that are not UTF-8 become U+FFFD.
      - With RV(stderr) it may have 256 MiB.
    returned: success, and as far as it arrived when the command or its stream failed
    type: str
  stderr:
    description: Standard error, like RV(stdout).
    returned: with RV(stdout)
    type: str
  cmd:
    description: The program and its arguments.
    returned: with RV(stdout)
    type: list
    elements: str
  start:
    description: When the command was sent, by the clock of the module's host. Null if it did not run.
    returned: with RV(stdout)
    type: str
    sample: "2026-03-01 14:07:09.250311"
  end:
    description: When it ended, like RV(start).
    returned: with RV(stdout)
    type: str
  delta:
    description: The time between the two.
    returned: with RV(stdout)
    type: str
    sample: "0:00:02.104577"
  timedout:
    description: Holds O(timeout) as C(period), which the test C(ansible.builtin.timedout) of ansible-core 2.18 reads.
    returned: when O(timeout) has expired
    type: dict
  pod:
    description: The pod's name.
    returned: once a pod is chosen, without O(all_pods)
    type: str
  container:
    description: The container's name.
    returned: with RV(pod), unless it was omitted and the pod cannot be read
    type: str
  pods:
    description: Each pod's own result, sorted by name, with RV(pod), C(changed), C(failed) and any C(msg).
    returned: with O(all_pods), in place of the other values
    type: list
    elements: dict
  log:
    description: The module's last 20 log records on a failure, and its last 200 where they are asked for.
    returned: on failure, with -vvv and with ANSIBLE_DEBUG_LOGS; empty with no_log
    type: list
    elements: dict

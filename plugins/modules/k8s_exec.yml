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
    - ferry.kube.connection.pod
  options:
    container:
      description:
        - The container, which may be a running init container.
        - If omitted, the one that the annotation C(kubectl.kubernetes.io/default-container) names, else the first.
      type: str
    command:
      description: The command line. Quotes and backslashes group words; nothing is expanded.
      type: str
      required: true
    creates:
      description: A path in the container. If it exists, the command does not run.
      type: str
    removes:
      description: A path in the container. If it does not exist, the command does not run.
      type: str
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: partial
      details: The command never runs. O(creates) and O(removes) decide C(changed); without them the task is skipped.
    diff_mode:
      description: Can show what changes.
      support: none

EXAMPLES: |
  - name: Migrate the database, once
    ferry.kube.k8s_exec:
      namespace: shop
      pod: web-0
      command: sh -c './manage.py migrate && touch /data/migrated'
      creates: /data/migrated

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
    returned: unless the command could not start or its stream broke
    type: int
  return_code:
    description: The same as RV(rc).
    returned: with RV(rc)
    type: int
  stdout:
    description: Standard output, untrimmed. Bytes that are not UTF-8 become U+FFFD.
    returned: success, and as far as it arrived when the command or its stream failed
    type: str
  stderr:
    description: Standard error, like RV(stdout).
    returned: with RV(stdout)
    type: str
  log:
    description: The module's last log records.
    returned: on failure, and with -vvv
    type: list
    elements: dict

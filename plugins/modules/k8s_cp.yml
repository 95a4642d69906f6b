---
DOCUMENTATION:
  module: k8s_cp
  short_description: Copy files and directories to and from a pod
  version_added: 0.1.0
  author: The ferry.kube maintainers
  description:
    - Copies a file, a directory or a text into a container, or a file or directory out of one. A copy merges and
      overwrites, and never removes anything.
    - Files are staged beside their destination, checked there and then renamed, so each is the old one or the new one
      whenever the link is cut.
  requirements:
    - C(sh) and the basic file utilities in the container. C(tar) and C(find) are used if they are there.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.connection.pod
  options:
    container:
      description:
        - The container, which may be a running init container.
        - If omitted, the one that the annotation C(kubectl.kubernetes.io/default-container) names, else the only
          regular one.
      type: str
    remote_path:
      description: The path in the container, taken literally. A relative one starts at its working directory.
      type: str
      required: true
    local_path:
      description:
        - The path on the module's host. Exactly one of this and O(content) is needed.
        - On a local connection, a source that is not found as given is looked up under C(files/).
      type: path
    content:
      description: Text to write to O(remote_path), with mode 0600.
      type: str
    state:
      description: The direction.
      type: str
      choices: [to_pod, from_pod]
      default: to_pod
    no_preserve:
      description: Use the destination's user and umask in place of the source's owner and mode.
      type: bool
      default: false
    contents_only:
      description: Copy a source directory's entries and not the directory, as a trailing slash on the source does.
      type: bool
      default: false
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: full
      details: Every copy rewrites its files, and so is a change.
    diff_mode:
      description: Can show what changes.
      support: none

EXAMPLES: |
  - name: Put the entries of files/site into the web root
    ferry.kube.k8s_cp:
      namespace: shop
      pod: web-0
      local_path: site/
      remote_path: /srv/www

  - name: Write a setting as the container's user
    ferry.kube.k8s_cp:
      namespace: shop
      pod: web-0
      content: "port=8080\n"
      remote_path: /etc/shop/port.conf
      no_preserve: true

  - name: Fetch the logs
    ferry.kube.k8s_cp:
      namespace: shop
      pod: web-0
      remote_path: /var/log/shop/
      local_path: logs/web-0
      state: from_pod

RETURN:
  result:
    description: What was copied where.
    returned: success
    type: str
    sample: /var/log/shop/ successfully copied locally into logs/web-0
  status:
    description: The HTTP status of the attempt to read the pod.
    returned: when the pod cannot be read
    type: int
  reason:
    description: The name of RV(status).
    returned: with RV(status)
    type: str
  log:
    description: The module's last log records.
    returned: on failure, and with -vvv
    type: list
    elements: dict

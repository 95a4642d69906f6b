---
DOCUMENTATION:
  module: k8s_cp
  short_description: Copy files and directories to and from a pod
  version_added: 0.1.0
  author: The ferry.kube maintainers
  description:
    - Copies a file, a directory or a text into a container, or a file or directory out of one. Only files that differ
      travel, and a repeat changes nothing.
    - Files are staged beside their destination, checked there and then renamed, so each is the old one or the new one
      whenever the link is cut. A cut copy resumes by itself.
  requirements:
    - C(sh) and the basic file utilities in the container, or else O(helper_image). C(tar), C(find), C(gzip) and
      C(sha256sum) are used if they are there.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
    - ferry.kube.pods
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
        - With O(all_pods), each pod's download goes to a directory of the pod's name below it.
      type: path
    content:
      description: Text to write to O(remote_path), with mode 0600 unless O(mode) is set.
      type: str
    content_is_b64:
      description: O(content) is base64, and is decoded first. White space in it is ignored.
      type: bool
      default: false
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
    mode:
      description:
        - The mode of files. Octal, as in V("0640") or the YAML number V(0640), or symbolic, as in V(u=rw,g=r,o=).
        - A symbolic mode changes the one that the file would get without it. V(preserve) is the source's.
      type: raw
    directory_mode:
      description:
        - The mode of the copy's directories, and of parents that are created, in the notation of O(mode).
        - A directory that only receives the entries of a source with a trailing slash keeps its own.
      type: raw
    owner:
      description:
        - The user who shall own the copy, as a number or a name from the destination's C(/etc/passwd).
        - The task fails if that cannot be set.
      type: str
    group:
      description: Like O(owner), with names from the destination's C(/etc/group).
      type: str
    force:
      description: If V(false), what exists at the destination keeps its content, mode and owner.
      type: bool
      default: true
    delete:
      description:
        - Remove from the copy of a directory what the source lacks, after all else has arrived.
        - Excluded paths and mounts stay, no link is followed, and the destination C(/) is refused.
      type: bool
      default: false
    exclude:
      description:
        - Patterns as in a C(.gitignore) at the root of the source directory. What matches is neither copied nor deleted.
        - An item may hold several lines, such as a whole C(.gitignore).
      type: list
      elements: str
    follow:
      description: Copy what links in the source point to. A loop, or a link that leads nowhere, fails the task.
      type: bool
      default: false
    verify:
      description:
        - How a file is proved to have arrived. V(checksum) compares its SHA-256 on both sides.
        - A file that was resumed, or has changed while it was read or in the 3 seconds before, is always proved by checksum.
      type: str
      choices: [size, checksum]
      default: size
    compress:
      description: When to use gzip on the way. V(auto) does for data that shrinks, on a link slower than 25 MiB/s.
      type: str
      choices: [auto, always, never]
      default: auto
    helper_image:
      description:
        - An image with C(sh) and the basic file utilities, such as C(busybox). If the container lacks those, the copy
          works through an ephemeral container of this image.
        - That container stays in the pod's spec. Later tasks reuse it, and it exits after ten idle minutes.
      type: str
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: full
      details: It adds no container for O(helper_image). If one is needed and none runs, it warns and assumes a change.
    diff_mode:
      description: Can show what changes.
      support: full

EXAMPLES: |
  - name: Make the web root like files/site, but keep its logs
    ferry.kube.k8s_cp:
      namespace: shop
      pod: web-0
      local_path: site/
      remote_path: /srv/www
      delete: true
      exclude: [.git, "*.log"]
      mode: u=rwX,go=rX
      owner: www-data

  - name: Write a setting in every replica, as the container's user
    ferry.kube.k8s_cp:
      namespace: shop
      pod: deploy/web
      all_pods: true
      content: "port=8080\n"
      remote_path: /etc/shop/port.conf
      no_preserve: true

  - name: Fetch the logs from an image without a shell
    ferry.kube.k8s_cp:
      namespace: shop
      pod: web-0
      remote_path: /var/log/shop/
      local_path: logs/web-0
      state: from_pod
      helper_image: busybox

RETURN:
  result:
    description: What was copied where.
    returned: success
    type: str
    sample: /var/log/shop/ successfully copied locally into logs/web-0
  files:
    description: How many regular files were transferred, or in check mode would be.
    returned: success
    type: int
  bytes:
    description: The sum of their sizes, before compression.
    returned: success
    type: int
  deleted:
    description: What O(delete) removed, relative to the copy's root. A directory stands for all that it held.
    returned: success
    type: list
    elements: str
    sample: [old, assets/logo.gif]
  dest:
    description: Where a source other than a directory has landed.
    returned: success, unless the source is a directory
    type: str
  size:
    description: Its size in bytes.
    returned: with RV(dest)
    type: int
  mode:
    description: Its mode.
    returned: with RV(dest)
    type: str
    sample: "0640"
  checksum:
    description: Its SHA-256.
    returned: with RV(dest), if it was computed, as it is for a file that arrives with O(verify=checksum)
    type: str
  status:
    description: The HTTP status of the attempt to read the pod.
    returned: when the pod cannot be read
    type: int
  reason:
    description: The name of RV(status).
    returned: with RV(status)
    type: str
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

---
# GNU General Public License v3.0 or later; see LICENSE.
DOCUMENTATION:
  module: k8s_cp
  short_description: Copy files and directories to and from a pod
  version_added: 0.1.0
  author: The ferry.kube maintainers (!UNKNOWN) # ansible-test asks for that mark where there is no GitHub handle
  description:
    - Copies a file, a directory or a text into a container, or a file or a directory out of one. With O(source), it copies from one pod to another.
    - Either end can be a PersistentVolumeClaim that no pod mounts.
    - The module is idempotent. It skips files that are already the same. Of a large file it sends only the changed parts, as rsync does,
      and needs no rsync for that.
    - It writes each file under a temporary name, verifies it, and then renames it. So a lost connection leaves no
      partial file, unless the file can only be written in place, as a C(subPath) mount. An interrupted copy resumes by itself.
  requirements:
    - The container needs C(sh) and the basic file utilities, unless you set O(helper_image). C(tar), C(find), C(gzip),
      C(sha256sum) and C(cksum) are optional.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
    - ferry.kube.running
    - ferry.kube.pods
  options:
    container:
      description:
        - The container, which may be a running init container.
        - The default is the container that the annotation C(kubectl.kubernetes.io/default-container) names, or else the
          only regular container.
      type: str
    remote_path:
      description:
        - The path in the container. Wildcards, C(~) and variables are not expanded. A relative path starts at the container's working directory.
        - In a claim, every path starts at the volume's root, and cannot leave it.
      type: str
      required: true
    local_path:
      description:
        - The path on the host that runs the task. Set one of this, O(content) and O(source).
        - A trailing slash on a source directory copies its contents, and not the directory itself.
        - On a local connection, a source that is not found as written is looked up under C(files/).
        - With O(all_pods) or a list in O(pod), each pod's download goes to a subdirectory that is named after the pod.
      type: path
    content:
      description: The text to write to O(remote_path). The file gets mode 0600, unless you set O(mode).
      type: str
    source:
      description:
        - A pod or a claim to copy from, in place of O(local_path). The bytes pass through the host that runs the task, and never touch its disk.
        - Owners and modes arrive as in an upload. A copy onto itself, or into itself, is refused.
        - With O(all_pods), the one source feeds every replica, and is itself left out.
        - O(wait), O(helper_image) and O(helper_pod) apply to both ends.
      type: dict
      version_added: 0.2.0
      suboptions:
        path:
          description: The file or directory, written as O(remote_path) is. A trailing slash copies a directory's contents.
          type: str
          required: true
        pod:
          description: One pod's name, or C(kind/name) as in O(pod), such as V(sts/db) or V(pvc/data). Set either this or O(source.label_selectors).
          type: str
        label_selectors:
          description: Selectors, all of which the pod must match.
          type: list
          elements: str
        container:
          description: The container. The default is found as that of O(container) is.
          type: str
        namespace:
          description: The default is O(namespace).
          type: str
        kubeconfig:
          description:
            - The kubeconfig of another cluster, as a path or a dict.
            - With this or O(source.context), the source takes none of the task's connection options, and no C(K8S_AUTH_*) variable but the kubeconfig's.
          type: raw
        context:
          description: The context of another cluster. Without O(source.kubeconfig), it is looked up in the task's kubeconfig.
          type: str
    content_is_b64:
      description: Decode O(content) from base64 first. White space in it is ignored.
      type: bool
      default: false
    state:
      description: The direction. V(to_pod) uploads, and V(from_pod) downloads.
      type: str
      choices: [to_pod, from_pod]
      default: to_pod
    no_preserve:
      description: Use the destination's user and umask in place of the source's owner and mode.
      type: bool
      default: false
    contents_only:
      description: Copy the contents of a source directory, and not the directory itself, as a trailing slash on the source does.
      type: bool
      default: false
    mode:
      description:
        - The mode of files. It is octal, as in V("0640") or the YAML number V(0640), or symbolic, as in V(u=rw,g=r,o=).
        - A symbolic mode changes the mode that the file would otherwise get. V(preserve) keeps the source's mode.
      type: raw
    directory_mode:
      description:
        - The mode of the copy's directories, and of parents that are created, in the notation of O(mode).
        - An existing directory that only receives the contents of the source keeps its own mode.
      type: raw
    owner:
      description:
        - The owner of the copy, as a number or a name from the destination's C(/etc/passwd).
        - The task fails if it cannot set the owner.
      type: str
    group:
      description: The group of the copy, as a number or a name from the destination's C(/etc/group).
      type: str
    force:
      description: Replace existing files that differ. With V(false), an existing file keeps its content, mode and owner.
      type: bool
      default: true
    delete:
      description:
        - Delete files from the copy of a directory that the source does not have, as C(rsync --delete-after) does.
        - Excluded paths, mount points and backups stay. The task follows no link, and refuses the destination C(/) of a container.
      type: bool
      default: false
    delete_before:
      description:
        - With O(delete), delete before the new files are sent, for a volume that cannot hold both.
        - If the task then fails, the deleted files are gone and the new ones have not arrived.
      type: bool
      default: false
      version_added: 0.2.0
    exclude:
      description:
        - Patterns as in a C(.gitignore) at the root of the source directory. The task neither copies nor deletes a match.
        - An item may hold several lines, such as a whole C(.gitignore).
      type: list
      elements: str
    include:
      description:
        - Patterns as in O(exclude). The task copies or deletes only what matches, and the directories that lead to it.
        - A directory that matches is included with all that it holds. O(exclude) wins. An empty list includes everything.
      type: list
      elements: str
      version_added: 0.2.0
    follow:
      description: Copy what the symbolic links in the source point to. A loop or a dangling link fails the task.
      type: bool
      default: false
    verify:
      description:
        - How the task verifies that a file has arrived. V(checksum) compares its SHA-256 on both sides.
        - The task always uses the checksum for a file that was resumed, or built with O(delta) or O(sparse). It also does for one that changed
          during the copy or in the 3 seconds before it.
      type: str
      choices: [size, checksum]
      default: size
    compress:
      description: When to compress the transfer with gzip. V(auto) compresses data that shrinks, if the connection is slower than 25 MiB/s.
      type: str
      choices: [auto, always, never]
      default: auto
    preserve_times:
      description:
        - Keep the modification times of files and directories. A time that differs is a change, and sends no content.
        - An upload needs C(touch) in the container. With busybox, the times are whole seconds.
      type: bool
      default: false
      version_added: 0.2.0
    compare:
      description:
        - How the task finds out whether two files of one size are the same. V(checksum) reads both.
        - V(size_and_time) reads neither if their modification times agree too, as rsync does. It implies O(preserve_times).
      type: str
      choices: [checksum, size_and_time]
      default: checksum
      version_added: 0.2.0
    delta:
      description:
        - When to build a file from the blocks of its old version, and send only the rest. The old file is only read.
        - V(auto) does so where that saves time, going by the file's size and the speeds of the connection and the container.
        - V(always) saves bytes on a fast connection too. It warns if the container lacks C(dd) or C(sha256sum).
      type: str
      choices: [auto, always, never]
      default: auto
      version_added: 0.2.0
    sparse:
      description: Make holes of the runs of zeros in the files that arrive, and do not send those runs.
      type: bool
      default: false
      version_added: 0.2.0
    bandwidth_limit:
      description:
        - The most bytes a second that the task sends and receives, after compression and for all of its pods together.
        - It is a number, or has a unit as in V(500kB) or V(5MiB). The least is V(1KiB), and V(0) sets no limit.
      type: str
      version_added: 0.2.0
    fsync:
      description:
        - Succeed only when the files and directories of the copy are on the destination's disk. Fail if they cannot be synced.
        - An upload needs C(sync) in the container.
      type: bool
      default: false
      version_added: 0.2.0
    validate:
      description:
        - A command that checks the new file before it is put in place, as in M(ansible.builtin.copy). If it fails, the old file stays.
        - It must contain C(%s), which becomes the path of the temporary file. That file has its final mode and owner.
        - It runs at the destination, so on the host that runs the task for a download. No shell reads it.
        - The source must be a file or O(content). The command does not run if the content is already right, or in check mode.
      type: str
      version_added: 0.2.0
    backup:
      description:
        - Keep each file or link that is replaced beside the new one, under a name such as C(nginx.conf.4711.2026-03-01@14:07:09~).
        - O(delete) spares such names. What O(delete) removes gets no backup.
      type: bool
      default: false
      version_added: 0.2.0
    helper_image:
      description:
        - An image with C(sh) and the basic file utilities, such as C(busybox). If the container lacks those, as a distroless one does, the copy
          works through an ephemeral container of this image.
        - If the container does not run, as in CrashLoopBackOff, such a container reaches the paths on its volumes.
        - An ephemeral container stays in the pod's spec. Later tasks reuse it, and it exits after ten idle minutes.
        - A claim needs this option, for the pod that mounts it.
      type: str
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: full
      details: It adds no container and no pod for O(helper_image). If one is needed and none runs, it warns and assumes a change.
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

  - name: Write a setting to every replica, as the container's user
    ferry.kube.k8s_cp:
      namespace: shop
      pod: deploy/web
      all_pods: true
      content: "port=8080\n"
      remote_path: /etc/shop/port.conf
      no_preserve: true

  - name: Check a configuration in every replica before it replaces the old one, and keep that
    ferry.kube.k8s_cp:
      namespace: shop
      pod: deploy/web
      all_pods: true
      local_path: nginx.conf
      remote_path: /etc/nginx/nginx.conf
      validate: nginx -t -c %s
      backup: true
    register: shipped

  - name: Update a nightly backup, reading and sending only what has changed
    ferry.kube.k8s_cp:
      namespace: shop
      pod: db-0
      state: from_pod
      remote_path: /backups/
      local_path: backups/db
      include: ["*.dump"]
      compare: size_and_time
      bandwidth_limit: 5MiB
      fsync: true

  - name: Fetch the logs from an image without a shell
    ferry.kube.k8s_cp:
      namespace: shop
      pod: web-0
      remote_path: /var/log/shop/
      local_path: logs/web-0
      state: from_pod
      helper_image: busybox

  - name: Copy last night's backups from production into a pod in staging
    ferry.kube.k8s_cp:
      source: {context: production, namespace: shop, pod: sts/db, path: /backups/}
      context: staging
      namespace: shop
      pod: deploy/restore
      remote_path: /import

  - name: Back up a claim whose workload is scaled to zero
    ferry.kube.k8s_cp:
      state: from_pod
      namespace: shop
      pod: pvc/data-db-0
      helper_image: busybox
      remote_path: /
      local_path: backup/

RETURN:
  result:
    description: A sentence in kubernetes.core's words. It says "successfully copied" even if nothing has changed, so test C(changed).
    returned: success
    type: str
    sample: /var/log/shop/ successfully copied locally into logs/web-0
  files:
    description: The number of regular files that got new content, or that would in check mode.
    returned: success
    type: int
  bytes:
    description: The total size of those files.
    returned: success
    type: int
  bytes_transferred:
    description:
      - The bytes of content that have travelled, before compression. Holes, the hashes of blocks and the test of the connection do not count.
      - In check mode it equals RV(bytes), as nothing is searched.
    returned: success
    type: int
    version_added: 0.2.0
  bytes_reused:
    description: How many of RV(bytes) O(delta) has taken from the old files.
    returned: success
    type: int
    version_added: 0.2.0
  deleted:
    description: The paths that O(delete) has removed, relative to the copy's root. The contents of a removed directory are not listed.
    returned: success, and after a failure if O(delete_before) has begun to delete
    type: list
    elements: str
    sample: [old, assets/logo.gif]
  changed_files:
    description:
      - The files and links that have arrived or got another mode, owner or time, or that would in check mode. Deletions are in RV(deleted).
      - The paths are sorted, and relative to the copy's root. For a single file, the list has its name at the destination.
      - The list ends after 1,000 paths.
    returned: success
    type: list
    elements: str
    sample: [assets/logo.svg, index.html]
    version_added: 0.2.0
  changed_files_omitted:
    description: The number of paths that RV(changed_files) leaves out, beyond its 1,000.
    returned: success
    type: int
    version_added: 0.2.0
  backup_file:
    description: The path of the backup.
    returned: when O(backup) has kept a file, unless the source is a directory; also after a failure
    type: str
    sample: /etc/nginx/nginx.conf.4711.2026-03-01@14:07:09~
    version_added: 0.2.0
  backup_files:
    description: The paths of the backups, sorted. The list is empty in check mode.
    returned: with O(backup), if the source is a directory; also after a failure
    type: list
    elements: str
    version_added: 0.2.0
  exit_status:
    description: The exit code of O(validate).
    returned: when O(validate) has refused the file
    type: int
    version_added: 0.2.0
  rc:
    description: The same as RV(exit_status).
    returned: with RV(exit_status)
    type: int
    version_added: 0.2.0
  stdout:
    description: The standard output of O(validate).
    returned: when O(validate) has refused the file, or could not check it
    type: str
    version_added: 0.2.0
  stderr:
    description: The standard error of O(validate).
    returned: with RV(stdout)
    type: str
    version_added: 0.2.0
  dest:
    description: The path of the copied file.
    returned: success, unless the source is a directory
    type: str
  size:
    description: The file's size in bytes.
    returned: with RV(dest)
    type: int
  mode:
    description: The file's mode.
    returned: with RV(dest)
    type: str
    sample: "0640"
  checksum:
    description: The file's SHA-256.
    returned: with RV(dest), if it was computed, as it is for a file that arrives with O(verify=checksum)
    type: str
  status:
    description: The HTTP status of the attempt to read the pod.
    returned: when the pod cannot be read
    type: int
  reason:
    description: The name of RV(status), such as V(Not Found).
    returned: with RV(status)
    type: str
  source_pod:
    description: The name of the pod that O(source) has led to, or C(pvc/NAME).
    returned: with O(source), once both ends are found
    type: str
    sample: db-0
    version_added: 0.2.0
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

---
minor_changes:
  - k8s_cp, k8s_drain, k8s_exec - a request that started nothing is retried for up to 30 seconds after a 429, a 503 or a refused connection,
    with jitter, and heeds ``Retry-After``. So is a stream on WebSocket v5 while the kubelet restarts.
  - k8s_cp, k8s_drain, k8s_exec - lists are paged.
  - k8s_cp, k8s_exec - a path of over 4,095 bytes is refused at once.
  - k8s_cp - a file that was written in the last 3 seconds is proved by checksum, and so takes longer.
  - k8s_drain - warn of a pod that is evicted although none of its owners is a controller.
  - k8s_drain - ``wait_for_volume_detach`` no longer lists all VolumeAttachments at each look.
  - k8s_exec - the action plugin sets ``skipped``, as ansible-core 2.22 deprecates that in a module's result.
security_fixes:
  - k8s_exec - messages and the log show a command's first word only up to its first ``=`` or space, so ``PGPASSWORD=x psql`` no longer leaks.
  - k8s_cp, k8s_drain, k8s_exec - no message quotes a URL's query.
bugfixes:
  - k8s_cp, k8s_drain, k8s_exec - a proxy's 200 or 404 is no longer taken for the API server's answer.
  - k8s_cp, k8s_drain, k8s_exec - a task goes on when the client certificate of a credential plugin expires.
  - k8s_cp, k8s_exec - a container without ``sh`` is recognised under crun and CRI-O, so ``creates``, ``removes`` and ``helper_image`` work there.
  - k8s_cp, k8s_exec - an I/O error is no longer taken for a missing file. ``creates`` and ``removes`` also fail on a directory that may not be searched.
  - k8s_cp - a file that is rewritten while it is read arrives as one whole version, or the task fails. Exclude a file that is
    rewritten or touched more than four times a second.
  - k8s_cp - the task fails, and deletes nothing, if the source is removed or the destination is moved during the copy.
  - k8s_cp - ``force=false`` keeps a file that appears during the copy.
  - k8s_cp - two uploads onto one ``subPath`` file no longer leave a mix of both.
  - k8s_cp - check mode predicts the failure on a read-only mount, and the message names the volume.
  - k8s_cp - two names that the destination takes for one, as they differ only in case, fail the task before any file is written.
  - k8s_cp - a copy is resumed in a container that exits with 0 and is restarted.
  - k8s_cp - a copy into a read-only directory is resumed after a cut that follows its renames.
  - k8s_cp - a link to itself can be replaced in a busybox container, and a read-only directory of the user's takes new names.
  - k8s_drain - the task fails if the node is uncordoned during the drain. Only a pod that can land despite the cordon counts as ``returned``.
  - k8s_drain - a repeat goes on waiting for the replacements and volumes that an earlier task has awaited, which the node's annotation
    ``ferry.kube/awaited`` records.
  - k8s_drain - the pod that the task runs in is left, and listed under ``ignored``.
  - k8s_drain - a budget's 403 for too many unconfirmed evictions is retried.
  - k8s_exec - the task fails if ``stdin_file`` is truncated or rewritten while it is read.
  - k8s_exec - with ``timeout``, ``chdir``, ``env`` or input, a background process that holds the output no longer keeps the task from returning.
  - k8s_exec - ``creates`` with ``chdir`` no longer crashes when the stream breaks at its start.

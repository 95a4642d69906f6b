---
minor_changes:
  - k8s_cp - a large file is built from the blocks of its old version where that saves time, so only its changed parts
    travel. ``delta`` controls that. The result has ``bytes_transferred`` and ``bytes_reused``.
  - k8s_cp - ``preserve_times`` keeps modification times. ``compare=size_and_time`` also skips the files whose size and
    time agree, without reading them.
  - k8s_cp - ``sparse`` makes holes of runs of zeros, and does not send them.
  - k8s_cp - ``include`` copies and deletes only the files that match. ``delete_before`` deletes first, to make room.
  - k8s_cp - ``bandwidth_limit`` limits the bytes a second of the whole task.
  - k8s_cp - ``fsync`` puts the copy on the destination's disk before the task succeeds.
  - k8s_cp - ``validate`` checks the new file at the destination before it replaces the old one.
  - k8s_cp - ``backup`` keeps each replaced file, and returns ``backup_file`` or ``backup_files``. ``delete`` spares files
    that are named like such a backup, or like one of ``ansible.builtin.copy``, also in a task without ``backup``.
  - k8s_cp - the result has ``changed_files``, with up to 1,000 paths.
  - k8s_cp - equal diffs of several pods are shown once, under the names of those pods.
  - k8s_cp - an upload warns if it goes to only one of a workload's pods.
  - k8s_cp - large uploads and trees of many files are faster, and a small upload needs three fewer round trips.
  - k8s_cp - a source file that changed in the last 3 seconds is verified by checksum, so its copy takes longer.
bugfixes:
  - k8s_cp - if a source file is rewritten during the copy, one complete version of it arrives, or the task fails. Use
    ``exclude`` for a file that is rewritten or touched more than four times a second.
  - k8s_cp - if the source is removed or the destination is moved during the copy, the task fails and deletes nothing.
  - k8s_cp - the task no longer reports success when the kubelet stops the container before the files are in place.
  - k8s_cp - a copy now also resumes after the restart of a container that exited with 0, or of a sidecar in a pod
    with ``restartPolicy=Never``. An interrupted copy into a read-only directory resumes too.
  - k8s_cp - ``force=false`` keeps a destination file that appears during the copy.
  - k8s_cp - two concurrent uploads to one ``subPath`` file no longer leave a mix of both.
  - k8s_cp - check mode predicts the failure on a read-only mount, and the message names the volume.
  - k8s_cp - if two names differ only in case and the destination is case-insensitive, the task fails before it writes
    any file.
  - k8s_cp - in a busybox container, a copy no longer fails on a symbolic link that points to itself, or on a file name
    with a line break when the copy resumes or that file vanishes.
  - k8s_cp - new files can be copied into a read-only directory that the user owns.
  - k8s_cp - a connection that closes during its handshake is reported as such, instead of as ``unexpected EOF``.

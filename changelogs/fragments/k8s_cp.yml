---
major_changes:
  - k8s_cp - a large file is built from the blocks of its old version where that saves time, so only its changed parts
    travel. This is on by default, and ``delta=never`` turns it off. The result has ``bytes_transferred`` and
    ``bytes_reused``.
  - k8s_cp - ``source`` copies from one pod to another, also in another cluster, and with ``all_pods`` to every replica.
    The result has ``source_pod``.
minor_changes:
  - k8s_cp - ``preserve_times`` keeps modification times. ``compare=size_and_time`` also skips the files whose size and
    time agree, without reading them.
  - k8s_cp - ``sparse`` makes holes of runs of zeros, and does not send them.
  - k8s_cp - ``include`` copies and deletes only the files that match.
  - k8s_cp - ``delete_before`` deletes before it copies, to make room.
  - k8s_cp - ``bandwidth_limit`` limits the bytes a second of the whole task.
  - k8s_cp - ``fsync`` puts the copy on the destination's disk before the task succeeds.
  - k8s_cp - ``validate`` checks the new file at the destination before it replaces the old one. If the check fails, the
    result has its ``rc``, ``exit_status``, ``stdout`` and ``stderr``.
  - k8s_cp - ``backup`` keeps each replaced file, and returns ``backup_file`` or ``backup_files``.
  - k8s_cp - with ``helper_image``, a copy reaches the volumes of a container that does not run, as in CrashLoopBackOff.
    Such a task failed before, and now adds an ephemeral container.
  - k8s_cp - the result has ``changed_files``, with up to 1,000 paths. ``changed_files_omitted`` counts the rest.
  - k8s_cp - equal diffs of several pods are shown once, under the names of those pods.
  - k8s_cp - an upload warns if it goes to only one of a workload's pods.
bugfixes:
  - k8s_cp - a ``helper_image`` with toybox can upload a directory.
  - k8s_cp - copies work in images with uutils, also for names that are not UTF-8 as far as those tools take them.
  - k8s_cp - an interrupted download resumes in an image without ``dd``, such as toybox, if that has ``tail``.
  - k8s_cp - under containerd 2, a copy that resumes stops the programs of its first stream. They stayed in the
    container, and could make the copy fail.
  - k8s_cp - if a source file is rewritten during the copy, one complete version of it arrives, or the task fails. A file
    that changed in the last 3 seconds is therefore verified by checksum, and its copy takes longer.
  - k8s_cp - if the source is removed or the destination is moved during the copy, the task fails and deletes nothing.
  - k8s_cp - a copy also resumes after the restart of a container that exited with 0.
  - k8s_cp - ``force=false`` keeps a destination file that appears during the copy.
  - k8s_cp - two concurrent uploads to one ``subPath`` file no longer leave a mix of both.
  - k8s_cp - check mode predicts the failure on a read-only mount, and the message names the volume.
  - k8s_cp - if two names differ only in case and the destination is case-insensitive, the task fails before it writes
    any file.
  - k8s_cp - in a busybox container, a copy no longer fails on a symbolic link that points to itself.
  - k8s_cp - new files can be copied into a read-only directory that the user owns, and such a copy resumes after an
    interruption.

---
minor_changes:
  - k8s_cp - large uploads and trees of many files are faster, and a small upload takes three round trips fewer.
  - k8s_cp, k8s_drain, k8s_exec - a read or a SPDY handshake is repeated when its connection breaks, as nothing has begun by then.
  - k8s_cp, k8s_exec - wait up to 30 seconds for a kubelet or container runtime that is restarting.
  - k8s_exec - a large result takes a quarter of the memory, and thousands of arguments no longer take seconds under ``timeout``,
    ``chdir``, ``env`` or input.
bugfixes:
  - k8s_cp - in a busybox container, a line break in a name no longer fails a copy that resumes, or one whose source loses that file.
  - k8s_cp - a container that exits with 0 because the kubelet stops it is no longer taken as proof that the copy was put in place.
  - k8s_cp - a copy to a sidecar that restarts is resumed in a pod with ``restartPolicy`` ``Never`` too.
  - k8s_cp - a connection that is closed in its handshake is reported as that, and not as ``unexpected EOF``.
  - k8s_cp, k8s_drain, k8s_exec - a link that falls silent in the middle of an answer is noticed after 30 seconds, not two minutes.
  - k8s_drain - a failure to prepare ``surge`` or a ``wait_for`` option names the node, and says that no pod was touched.
  - k8s_exec - when the stream breaks before a command's parent shell has answered, the task ends that shell, or warns that it cannot.
  - k8s_exec - when the node is down, the task no longer says that the command may have run, nor quotes it in the message and the log.

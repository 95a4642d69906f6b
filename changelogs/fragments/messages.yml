---
minor_changes:
  - k8s_cp, k8s_exec - if a pod is not found, the message names the namespace and the context. It says if the namespace
    does not exist, or if a workload has that name. ``k8s_cp`` no longer quotes the API server's JSON.
  - k8s_cp, k8s_exec - a wrong container name lists the pod's containers. A container that is not running shows its
    state and its last exit code.
  - k8s_cp, k8s_drain, k8s_exec - a 401 names the credential and the server, and says when a token expired.
  - k8s_cp, k8s_drain, k8s_exec - common failures end with what to do. Where playbooks compare the whole message, that
    help is a warning.
  - k8s_cp, k8s_drain, k8s_exec - a misspelt or misplaced option suggests the one that is meant.
  - k8s_cp, k8s_drain, k8s_exec - without ``-v``, the ``log`` of a failure has at most six short records. Use ``-v``
    for the last 20.
  - k8s_cp, k8s_drain, k8s_exec - a progress line that has not changed is repeated every 30 seconds instead of every 4.
  - k8s_drain - the task warns if ``pod_selectors`` match no pod on a node that has pods to evict.
  - k8s_exec - a missing program is reported in one sentence, without the container runtime's details.
bugfixes:
  - k8s_drain - white space around ``name``, as from another task's output, is ignored.
  - k8s_drain - a pod that is only a few seconds past its grace period is no longer blamed on the kubelet.
  - k8s_exec - a command that is refused as too large no longer reports ``changed``, or that it may have run.

---
minor_changes:
  - k8s_drain - the task warns when it evicts a pod that has owners but no controller.
  - k8s_drain - ``wait_for_volume_detach`` puts less load on the API server, as it no longer lists all
    VolumeAttachments at each poll.
bugfixes:
  - k8s_drain - the task fails if the node is uncordoned during the drain. A pod is listed under ``returned`` only if
    it can be scheduled despite the cordon.
  - k8s_drain - a repeated drain continues to wait for the replacement pods and volumes of an earlier one. The node's
    annotation ``ferry.kube/awaited`` records them.
  - k8s_drain - the task no longer evicts the pod that it runs in, and lists that pod under ``ignored``.
  - k8s_drain - an eviction is retried when a PodDisruptionBudget refuses it with a 403 for too many unconfirmed
    evictions.
  - k8s_drain - when ``surge`` or a ``wait_for`` option cannot be prepared, the message names the node and says that no
    pod was touched.

---
major_changes:
  - k8s_drain - ``name`` takes a list, and ``node_selectors`` selects nodes by label. A drain cordons all of them first,
    and empties ``parallel`` at a time. The result has ``nodes``. ``allow_all_nodes`` permits a selection that leaves no
    schedulable node.
  - k8s_drain - check mode returns ``blockers``, a forecast of what would hold the drain up or what it would harm.
    ``preflight`` fails on those before the cordon. Check mode warns if the role may not list the nodes or the
    PersistentVolumes that the forecast needs.
minor_changes:
  - k8s_drain - ``max_unavailable`` and ``max_unavailable_per`` wait until a cordon keeps the cluster's unavailable nodes
    within a limit, also between tasks that run at the same time.
  - k8s_drain - ``cordon_owner`` records whose a cordon is, and an uncordon with it lifts no other. The result has
    ``was_cordoned``.
  - k8s_drain - ``exclude_namespaces`` and ``exclude_selectors`` leave pods on the node.
  - k8s_drain - ``delete_options.wait_for_jobs`` lets Jobs finish, and pods that ask not to be disrupted. Without it, the
    task warns when it evicts one.
  - k8s_drain - ``delete_options.delete_after`` deletes a pod whose eviction is still refused after that time.
  - k8s_drain - the task warns when it evicts a pod that has owners but no controller.
  - k8s_drain - ``wait_for_volume_detach`` puts less load on the API server, as it no longer lists all
    VolumeAttachments at each poll.
  - k8s_drain - the task warns if ``pod_selectors`` match no pod on a node that has pods to evict.
bugfixes:
  - k8s_drain - behind a proxy that buffers responses, such as nginx, the task sees within 5 seconds that a pod is gone.
    That took up to 30 seconds.
  - k8s_drain - when ``wait_ready_timeout`` expires during a read of the node's lease, the message still says why the
    node is not Ready.
  - k8s_drain - the task fails if the node is uncordoned during the drain. A pod is listed under ``returned`` only if
    it can be scheduled despite the cordon.
  - k8s_drain - a repeated drain continues to wait for the replacement pods and volumes of an earlier one. The node's
    annotation ``ferry.kube/awaited`` records them.
  - k8s_drain - the task no longer evicts the pod that it runs in, and lists that pod under ``ignored``.
  - k8s_drain - an eviction is retried when a PodDisruptionBudget refuses it with a 403 for too many unconfirmed
    evictions.
  - k8s_drain - white space around ``name``, as from another task's output, is ignored.
  - k8s_drain - a pod that is only a few seconds past its grace period is no longer blamed on the kubelet.

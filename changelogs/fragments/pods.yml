---
minor_changes:
  - k8s_cp, k8s_exec - ``pod`` may be a list, and the result has ``changed_pods``, so one task can act on the pods that
    another has changed.
  - k8s_cp, k8s_exec - ``max_failures`` begins no further pod once more than that many have failed.
  - k8s_cp, k8s_exec - the group ``ferry.kube.pod`` takes ``module_defaults`` for these two, such as a ``namespace``, which
    ``k8s_drain`` refuses.

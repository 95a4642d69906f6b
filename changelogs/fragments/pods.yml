---
major_changes:
  - "k8s_cp, k8s_exec - ``pod: pvc/NAME`` reaches a PersistentVolumeClaim through a pod that the task makes from
    ``helper_image``, and removes. ``helper_pod`` is merged into that pod's manifest."
minor_changes:
  - k8s_cp, k8s_exec - ``pod`` may be a list, and the result has ``changed_pods``, so one task can act on the pods that
    another has changed.
  - k8s_cp, k8s_exec - ``max_failures`` begins no further pod once more than that many have failed.
  - k8s_cp, k8s_exec - the group ``ferry.kube.pod`` takes ``module_defaults`` for these two, such as a ``namespace``, which
    ``k8s_drain`` refuses.
  - k8s_cp, k8s_exec - a task waits up to 30 seconds, instead of 10, for a kubelet or container runtime that is
    restarting.
  - k8s_cp, k8s_exec - the API server's audit log has shorter entries, as the URL of an exec request no longer contains
    the module's shell scripts.
  - k8s_cp, k8s_exec - a path of more than 4,095 bytes, or with a name of more than 255 characters, fails the task at
    once.
  - k8s_cp, k8s_exec - if a pod is not found, the message names the namespace and the context. It says if the namespace
    does not exist, or if a workload has that name.
  - k8s_cp, k8s_exec - the failure for a wrong container name lists the pod's containers. That for a container which is
    not running gives its state and its last exit code, and that for a finished pod names its claims.
bugfixes:
  - k8s_cp, k8s_exec - a container without ``sh`` is detected under crun and CRI-O, so ``creates``, ``removes`` and
    ``helper_image`` work there.
  - k8s_cp, k8s_exec - an I/O error fails the task, and is no longer mistaken for a missing file.

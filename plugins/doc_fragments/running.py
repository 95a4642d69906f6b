"""How all modules are run."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - C(module_defaults) of C(group/ferry.kube.k8s) and of C(group/kubernetes.core.k8s) both apply.
    Those of C(group/ferry.kube.pod) apply to M(ferry.kube.k8s_cp) and M(ferry.kube.k8s_exec).
  - The module is an executable for Linux or macOS. A managed host gets it once, into C(~/.cache/ferry.kube) or
    E(XDG_CACHE_HOME). To work from the controller, delegate the task to C(localhost).
  - On a host with the connection C(ferry.kube.kubectl), the module runs on the controller, in that host's cluster.
"""

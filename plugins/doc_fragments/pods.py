"""The options with which k8s_cp and k8s_exec find their pods."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  namespace:
    description: The pod's namespace.
    type: str
    required: true
  pod:
    description:
      - A pod's name, or C(kind/name) as in kubectl, such as V(deploy/web). The kinds are Pod (C(po)),
        Deployment (C(deploy)), StatefulSet (C(sts)), DaemonSet (C(ds)), ReplicaSet (C(rs)), Job and Service (C(svc)).
      - Of several pods, the first by name that is ready is meant, else the first whose container runs.
        One that is finished or terminating never is.
      - Exactly one of this and O(label_selectors) is needed.
    type: str
  label_selectors:
    description: Selectors such as V(app=web) or V(tier!=db), all of which a pod must match.
    type: list
    elements: str
  all_pods:
    description:
      - Act on every match that is not finished or terminating, and return their results in RV(pods).
      - One pod's failure does not stop the others, but fails the task.
    type: bool
    default: false
  parallel:
    description: With O(all_pods), how many pods to act on at a time.
    type: int
    default: 10
  wait:
    description:
      - Wait for a match to exist and its container to run. The task gives up early on an image that cannot be
        pulled, and on a pod or container that has finished.
      - With O(all_pods), wait for every match, and for a workload to have as many pods as it should.
    type: bool
    default: false
  wait_timeout:
    description: The seconds that O(wait) may take. V(0) means no limit.
    type: int
    default: 120
"""

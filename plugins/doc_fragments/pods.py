"""The options with which k8s_cp and k8s_exec find their pods."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  namespace:
    description: The pod's namespace. A host with the connection C(ferry.kube.kubectl) supplies its own.
    type: str
    required: true
  pod:
    description:
      - A pod's name, or C(kind/name) as in kubectl, such as V(deploy/web). The kinds are Pod (C(po)),
        Deployment (C(deploy)), StatefulSet (C(sts)), DaemonSet (C(ds)), ReplicaSet (C(rs)), Job and Service (C(svc)).
      - V(pvc/NAME) is a PersistentVolumeClaim. The task makes a pod from O(helper_image) that mounts it, and removes
        that pod at the end.
      - Of several pods, the task takes the first by name that is ready, or else the first whose container is running.
        It never takes a pod that has finished or is terminating.
      - With a list, the task acts on the pod of each item, in that order, and the results are in RV(pods). With an
        empty list, it succeeds and changes nothing. So you can pass RV(changed_pods) of another task.
      - Set either this or O(label_selectors). On a host with the connection C(ferry.kube.kubectl), the default is that
        host's pod.
    type: list
    elements: str
  label_selectors:
    description: Selectors such as V(app=web) or V(tier!=db), all of which a pod must match.
    type: list
    elements: str
  all_pods:
    description:
      - Act on every matching pod that has not finished and is not terminating. The results are in RV(pods).
      - A pod that fails also fails the task. It stops the others only with O(max_failures).
    type: bool
    default: false
  parallel:
    description: The number of pods to act on at a time, with O(all_pods) or a list in O(pod).
    type: int
    default: 10
  max_failures:
    description:
      - Begin no further pod once more than this many have failed. By default the task tries every pod.
      - Pods that have begun are finished, so set O(parallel=1) to stop at the first failure.
      - Any pod that fails also fails the task, whatever this number is.
    type: int
    version_added: 0.2.0
  wait:
    description:
      - Wait until a matching pod exists and its container is running. The task fails early on an image that cannot be
        pulled, and on a pod or container that has finished.
      - With O(all_pods), it waits for every matching pod, and until a workload has as many pods as it should.
      - For a claim, it waits until that exists, is not held as ReadWriteOncePod, and has a running pod.
    type: bool
    default: false
  wait_timeout:
    description: The timeout for O(wait), in seconds. V(0) means no limit.
    type: int
    default: 120
  helper_pod:
    description:
      - A part of a pod's manifest, with C(metadata) and C(spec). It is merged into that of the pod which mounts a
        claim, to give it a user, pull secrets, labels or tolerations.
      - Dicts are merged, and V(null) removes a field. In a list of dicts, an item is merged into the one with its
        C(name), or else appended. The pod's one container is named C(helper).
    type: dict
    version_added: 0.2.0
"""

---
# GNU General Public License v3.0 or later; see LICENSE.
DOCUMENTATION:
  module: k8s_drain
  short_description: Cordon, drain or uncordon nodes
  version_added: 0.1.0
  author: The ferry.kube maintainers (!UNKNOWN) # ansible-test asks for that mark where there is no GitHub handle
  description:
    - A drain cordons the node, evicts its pods in parallel, and returns as soon as they are gone. It is idempotent.
    - The module retries an eviction that a PodDisruptionBudget has refused, and a request that has met a transient error.
    - It identifies a pod by its UID, so it neither evicts nor waits for a new pod of the same name.
    - If the options do not allow a pod to be evicted, or your RBAC role lacks a permission that an option needs,
      the module evicts nothing and undoes its cordon.
    - With several nodes, it checks and cordons all of them before it evicts a pod, so no pod moves twice.
    - Check mode and O(preflight) forecast what would hold the drain up, in RV(blockers).
    - A failure says why each pod remains, and what to do.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
    - ferry.kube.running
  options:
    name:
      description: A node's name, or a list of names. Either this or O(node_selectors) is required.
      type: list
      elements: str
    node_selectors:
      description:
        - Label selectors. The task works on the nodes that match all of them, and fails if none does.
        - The option needs the RBAC permission C(list) on nodes.
      type: list
      elements: str
      version_added: 0.2.0
    allow_all_nodes:
      description:
        - Cordon or drain several nodes even if that leaves no schedulable node.
        - Without it, a task with several names needs the RBAC permission C(list) on nodes.
      type: bool
      default: false
      version_added: 0.2.0
    state:
      description: What to do with the node. The module ignores options that belong to another state.
      type: str
      choices: [cordon, drain, uncordon]
      default: drain
    parallel:
      description: How many nodes are drained at a time. After a failure, no further node is begun.
      type: int
      default: 1
      version_added: 0.2.0
    max_unavailable:
      description:
        - The most nodes of the cluster that may be cordoned or not Ready, as a number or a percentage such as V(25%).
          A percentage is rounded down, but to at least one node.
        - A cordon or a drain waits until its cordons stay within that, for at most O(delete_options.wait_timeout).
          Tasks with this option that run at the same time never exceed it together.
        - The option needs the RBAC permission C(list) on nodes.
      type: str
      version_added: 0.2.0
    max_unavailable_per:
      description: The key of a node label, such as V(topology.kubernetes.io/zone). O(max_unavailable) then applies to each of its values alone.
      type: str
      version_added: 0.2.0
    preflight:
      description:
        - Fail before the cordon if the forecast finds a blocker, or cannot read what it needs. This applies in check mode too.
        - The forecast then also sends a dry-run eviction for each pod.
        - The option needs the RBAC permission C(list) on nodes, PodDisruptionBudgets and PersistentVolumes.
      type: bool
      default: false
      version_added: 0.2.0
    cordon_owner:
      description:
        - A name that is recorded with each cordon that this task sets. A node that is already cordoned keeps its owner, or stays without one.
        - With O(state=uncordon), lift only this owner's cordon. Any other stays, with a warning that says whose it is.
      type: str
      version_added: 0.2.0
    pod_selectors:
      description: Label selectors. The drain considers only the pods that match all of them, and warns if none does.
      type: list
      elements: str
      aliases: [label_selectors]
    exclude_namespaces:
      description: The namespaces whose pods stay on the node. They are listed in RV(ignored).
      type: list
      elements: str
      version_added: 0.2.0
    exclude_selectors:
      description: Label selectors. A pod that matches any one of them stays on the node, and is listed in RV(ignored).
      type: list
      elements: str
      version_added: 0.2.0
    delete_options:
      description: Which pods the drain may evict, and how.
      type: dict
      suboptions:
        force:
          description: Also evict pods without an owner, which nothing will recreate.
          type: bool
          default: false
        ignore_daemonsets:
          description: Leave the pods of DaemonSets on the node. Otherwise they fail the drain.
          type: bool
          default: false
        delete_emptydir_data:
          description: Also evict pods with an emptyDir volume, whose data is lost.
          type: bool
          default: false
        disable_eviction:
          description: Delete pods in place of evicting them, which bypasses PodDisruptionBudgets.
          type: bool
          default: false
        terminate_grace_period:
          description: The grace period in seconds. V(0) removes a pod at once. If it is omitted or negative, each pod's own grace period applies.
          type: int
        surge:
          description:
            - For a Deployment with one replica, start the replacement first, through a rollout restart.
            - If the rollout could stop the old pod first, or cannot finish, the task warns and evicts the pod as usual.
            - The option needs the RBAC permissions C(get) and C(patch) on Deployments, and C(get) on their pods' claims.
          type: bool
          default: false
        critical_last:
          description: Evict pods of the C(system-cluster-critical) and C(system-node-critical) classes after the others are gone.
          type: bool
          default: false
        wait:
          description:
            - Wait until the pods are gone, and retry evictions that a PodDisruptionBudget has refused.
            - O(delete_options.surge), O(delete_options.critical_last), O(delete_options.delete_after) and the C(wait_for) options need this.
          type: bool
          default: true
        wait_timeout:
          description:
            - The timeout for the whole drain of a node, in seconds. V(0) means no limit.
            - It starts anew for each of several nodes, and after the wait for O(max_unavailable).
          type: int
          default: 600
        wait_sleep:
          description: The longest pause, in seconds, between retries and between polls.
          type: int
          default: 5
        wait_for_replacements:
          description:
            - Also wait until each evicted pod's workload has as many ready pods as before. This does not apply to Jobs.
            - A second run of a failed task waits for the same replacements, which the node's annotation C(ferry.kube/awaited) records.
              That record ends with the cordon, and so also with O(uncordon_on_failure).
          type: bool
          default: false
        wait_for_volume_detach:
          description:
            - Also wait until the CSI volumes of the evicted pods' claims have left the node, unless a pod that stays uses them.
            - A second run waits for the same volumes, as with O(delete_options.wait_for_replacements).
            - The option needs the RBAC permissions C(get) on those claims, and C(list) on VolumeAttachments.
          type: bool
          default: false
        wait_for_jobs:
          description:
            - The seconds that the pods of Jobs get to finish before they are evicted. The other pods go meanwhile.
            - The same holds for pods annotated C(karpenter.sh/do-not-disrupt=true) or C(cluster-autoscaler.kubernetes.io/safe-to-evict=false).
            - With V(0), such pods are evicted at once, with a warning.
          type: int
          default: 0
          version_added: 0.2.0
        delete_after:
          description:
            - Delete a pod whose eviction a PodDisruptionBudget or an admission rule still refuses, this many seconds after the first refusal.
              The task warns of it. V(0) deletes none.
            - The option needs the RBAC permission C(delete) on pods.
          type: int
          default: 0
          version_added: 0.2.0
        skip_wait_for_delete_timeout:
          description:
            - Stop waiting for a pod this many seconds after its grace period has ended, as on a dead node. V(0) skips none.
            - The pod may still be running. It is listed in RV(remaining), with a warning.
          type: int
          default: 0
    uncordon_on_failure:
      description: Uncordon the node if the drain fails or is stopped. A cordon that this task has not set stays, as does that of a drained node.
      type: bool
      default: false
    wait_ready:
      description: With O(state=uncordon), first wait until the node is Ready, as after a reboot.
      type: bool
      default: false
    wait_ready_timeout:
      description: The timeout for O(wait_ready), in seconds. The task then fails, and the node stays cordoned. V(0) means no limit.
      type: int
      default: 600
  attributes:
    check_mode:
      description: Can predict whether the task would change anything, without changing it.
      support: full
    diff_mode:
      description: Can show what changes.
      support: none

EXAMPLES: |
  - name: Drain a node for maintenance
    ferry.kube.k8s_drain:
      name: worker-1
      delete_options:
        ignore_daemonsets: true
        delete_emptydir_data: true
        wait_timeout: 300

  - name: Drain it, and return only when the next node can go
    ferry.kube.k8s_drain:
      name: worker-1
      uncordon_on_failure: true
      delete_options:
        ignore_daemonsets: true
        surge: true
        wait_for_replacements: true
        wait_for_volume_detach: true

  - name: Return it to service after a reboot
    ferry.kube.k8s_drain:
      name: worker-1
      state: uncordon
      wait_ready: true

  - name: Retire a node pool, two nodes at a time, unless that could not finish
    ferry.kube.k8s_drain:
      node_selectors: [pool=old]
      parallel: 2
      preflight: true
      delete_options:
        ignore_daemonsets: true
        wait_for_jobs: 300

  - name: Drain a node when no other of its zone is out of service
    ferry.kube.k8s_drain:
      name: worker-1
      max_unavailable: 1
      max_unavailable_per: topology.kubernetes.io/zone
      cordon_owner: upgrade
      delete_options:
        ignore_daemonsets: true

  - name: Lift that cordon, but no other
    ferry.kube.k8s_drain:
      name: worker-1
      state: uncordon
      cordon_owner: upgrade

RETURN:
  result:
    description: A sentence in kubernetes.core's words about the node and its pods. With several nodes, it counts them.
    returned: success
    type: str
    sample: node worker-1 marked unschedulable. 12 Pod(s) deleted from node.
  was_cordoned:
    description: Whether the node was cordoned before the task.
    returned: for one node, if it could be read
    type: bool
    version_added: 0.2.0
  nodes:
    description: The outcome for each node, in the order in which they are drained.
    returned: with a list in O(name), or with O(node_selectors)
    type: list
    elements: dict
    version_added: 0.2.0
    contains:
      name:
        description: The node's name.
        returned: always
        type: str
      changed:
        description: Whether the task has changed the node's cordon, or has touched one of its pods.
        returned: always
        type: bool
      failed:
        description: Whether the work on this node has failed. It is false for a node that the task has not come to.
        returned: always
        type: bool
      was_cordoned:
        description: Whether the node was cordoned before the task.
        returned: if it could be read
        type: bool
      drained:
        description: Whether its drain has succeeded, or in check mode would be carried out.
        returned: with O(state=drain)
        type: bool
      result:
        description: A sentence about the node and its pods.
        returned: unless it has failed
        type: str
      msg:
        description: Why it has failed.
        returned: if it has failed
        type: str
  blockers:
    description: What would hold the drain up, or what it would harm. A pod may have several entries.
    returned: with O(state=drain), in check mode or with O(preflight)
    type: list
    elements: dict
    version_added: 0.2.0
    contains:
      namespace:
        description: The pod's namespace.
        returned: always
        type: str
      name:
        description: The pod's name.
        returned: always
        type: str
      node:
        description: The pod's node.
        returned: always
        type: str
      cause:
        description: One of V(budget), V(no_node), V(job), V(refused), V(unmanaged), V(local_storage) and V(daemonset).
        returned: always
        type: str
      reason:
        description: What is wrong, and what to do.
        returned: always
        type: str
  evicted:
    description: The pods that are gone. With O(delete_options.wait=false), their eviction was accepted. In check mode, they would be evicted.
    returned: with O(state=drain)
    type: list
    elements: dict
    contains: &entry
      namespace:
        description: The pod's namespace.
        returned: always
        type: str
      name:
        description: The pod's name.
        returned: always
        type: str
      node:
        description: The pod's node.
        returned: with a list in O(name), or with O(node_selectors)
        type: str
        version_added: 0.2.0
      reason:
        description: Why the pod is in this list, or a note on its eviction.
        returned: where there is one
        type: str
  ignored:
    description: The mirror pods, the pods of DaemonSets, the excluded pods and the pod that the task runs in, which stay.
    returned: with O(state=drain)
    type: list
    elements: dict
    contains: *entry
  remaining:
    description: The pods that should have gone and have not, each with the reason.
    returned: with O(state=drain)
    type: list
    elements: dict
    contains: *entry
    sample:
      - namespace: shop
        name: db-0
        reason: its grace period of 600 s is still running
  returned:
    description: The pods that came back to their node in place of evicted ones, and were left there.
    returned: with O(state=drain)
    type: list
    elements: dict
    contains: *entry
  status:
    description: The HTTP status of the call that failed.
    returned: when the API server refused a call
    type: int
  log:
    description:
      - The module's last log records. A failure has up to 6 short ones, or 20 with C(-v).
      - With C(-vvv) or E(ANSIBLE_DEBUG_LOGS), every result has up to 200. Under C(no_log) the list is empty.
    returned: on failure, and when it is asked for
    type: list
    elements: dict

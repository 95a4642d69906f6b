---
# GNU General Public License v3.0 or later; see LICENSE.
DOCUMENTATION:
  module: k8s_drain
  short_description: Cordon, drain or uncordon a node
  version_added: 0.1.0
  author: The ferry.kube maintainers (!UNKNOWN) # ansible-test asks for that mark where there is no GitHub handle
  description:
    - A drain cordons the node, evicts its pods in parallel, and returns as soon as they are gone. It is idempotent.
    - The module retries an eviction that a PodDisruptionBudget has refused, and a request that has met a transient error.
    - It identifies a pod by its UID, so it neither evicts nor waits for a new pod of the same name.
    - If the options do not allow a pod to be evicted, or your RBAC role lacks a permission that an option needs,
      the module evicts nothing and undoes its cordon.
    - A failure says why each pod remains, and what to do.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
  options:
    name:
      description: The node's name.
      type: str
      required: true
    state:
      description: What to do with the node. The module ignores options that belong to another state.
      type: str
      choices: [cordon, drain, uncordon]
      default: drain
    pod_selectors:
      description: Label selectors. The drain considers only the pods that match all of them, and warns if none does.
      type: list
      elements: str
      aliases: [label_selectors]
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
            - O(delete_options.surge), O(delete_options.critical_last) and the two C(wait_for) options need this.
          type: bool
          default: true
        wait_timeout:
          description: The timeout for the whole drain, in seconds. V(0) means no limit.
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
        skip_wait_for_delete_timeout:
          description:
            - Stop waiting for a pod this many seconds after its grace period has ended, as on a dead node. V(0) skips none.
            - The pod may still be running. It is listed in RV(remaining), with a warning.
          type: int
          default: 0
    uncordon_on_failure:
      description: Uncordon the node if the drain fails or is stopped. A cordon that this task has not set stays.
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

RETURN:
  result:
    description: A sentence in kubernetes.core's words about the node and its pods.
    returned: success
    type: str
    sample: node worker-1 marked unschedulable. 12 Pod(s) deleted from node.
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
      reason:
        description: Why the pod is in this list, or a note on its eviction.
        returned: where there is one
        type: str
  ignored:
    description: The mirror pods, the pods of DaemonSets and the pod that the task runs in, which stay.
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
    description: The pods that came to this node in place of evicted ones, and were left there.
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

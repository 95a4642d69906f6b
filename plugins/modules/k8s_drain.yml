---
DOCUMENTATION:
  module: k8s_drain
  short_description: Cordon, drain or uncordon a node
  version_added: 0.1.0
  author: The ferry.kube maintainers
  description:
    - A drain cordons the node, evicts its pods side by side, and returns as soon as they are gone.
    - Pods are known by UID, so a successor with the same name is neither removed nor awaited.
    - If any pod may not be removed, or an option lacks a right, no pod is touched and this run's cordon is undone.
    - A failure says what holds each pod, and the way out.
  extends_documentation_fragment:
    - ferry.kube.connection
    - ferry.kube.logging
  options:
    name:
      description: The node.
      type: str
      required: true
    state:
      description: What to do. Options that belong to another state are ignored.
      type: str
      choices: [cordon, drain, uncordon]
      default: drain
    pod_selectors:
      description: Label selectors. Only pods that match all of them are considered.
      type: list
      elements: str
      aliases: [label_selectors]
    delete_options:
      description: Which pods may be removed, and how.
      type: dict
      suboptions:
        force:
          description: Also remove pods without an owner, which nothing will recreate.
          type: bool
          default: false
        ignore_daemonsets:
          description: Leave the pods of DaemonSets. Otherwise they stop the drain.
          type: bool
          default: false
        delete_emptydir_data:
          description: Also remove pods with an emptyDir volume, whose data is lost.
          type: bool
          default: false
        disable_eviction:
          description: Delete pods in place of evicting them, which bypasses disruption budgets.
          type: bool
          default: false
        terminate_grace_period:
          description: Seconds that a pod gets to stop; V(0) removes it at once. If omitted or negative, its own.
          type: int
        surge:
          description:
            - For a Deployment with one replica, start the replacement first, through a rollout restart.
            - Where a rollout could stop the old pod first or cannot finish, warn and evict as usual.
            - Needs C(get) and C(patch) on Deployments, and C(get) on their pods' claims.
          type: bool
          default: false
        critical_last:
          description: Evict pods of the C(system-cluster-critical) and C(system-node-critical) classes after the others are gone.
          type: bool
          default: false
        wait:
          description:
            - Wait until the pods are gone, and retry those that a disruption budget holds.
            - Needed by O(delete_options.surge), O(delete_options.critical_last) and the two C(wait_for) options.
          type: bool
          default: true
        wait_timeout:
          description: Seconds for the whole drain, after which the task fails. V(0) is no limit.
          type: int
          default: 600
        wait_sleep:
          description: The longest pause, in seconds, between retries and between polls.
          type: int
          default: 5
        wait_for_replacements:
          description:
            - Also wait until each evicted pod's workload has as many ready pods as before. Jobs are not awaited.
            - A repeat of a task that has failed goes on waiting, by the node's annotation C(ferry.kube/awaited). That ends with the
              cordon, and so with O(uncordon_on_failure).
          type: bool
          default: false
        wait_for_volume_detach:
          description:
            - Also wait until the CSI volumes of the evicted pods' claims have left the node, unless a pod that stays uses them.
            - A repeat goes on waiting, as with O(delete_options.wait_for_replacements).
            - Needs C(get) on those claims, and C(list) on VolumeAttachments.
          type: bool
          default: false
        skip_wait_for_delete_timeout:
          description:
            - Stop waiting for a pod this many seconds after its grace period has ended, as on a dead node. V(0) skips none.
            - The pod may still be running. It is listed in RV(remaining), with a warning.
          type: int
          default: 0
    uncordon_on_failure:
      description: Undo this run's cordon if the drain fails or is stopped. An earlier cordon stays.
      type: bool
      default: false
    wait_ready:
      description: With O(state=uncordon), first wait until the node is Ready, as after a reboot.
      type: bool
      default: false
    wait_ready_timeout:
      description: Seconds for O(wait_ready), after which the task fails without uncordoning. V(0) is no limit.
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
    description: What became of the node and its pods.
    returned: success
    type: str
    sample: node worker-1 marked unschedulable. 12 Pod(s) deleted from node.
  evicted:
    description: The pods that are gone. Without O(delete_options.wait), those on their way; in check mode, those that would go.
    returned: with O(state=drain)
    type: list
    elements: dict
    contains: &entry
      namespace:
        description: The pod's namespace.
        type: str
      name:
        description: The pod's name.
        type: str
      reason:
        description: Why the pod is in this list, or what else there is to know of it.
        returned: where there is one
        type: str
  ignored:
    description: The mirror pods, the pods of DaemonSets and the pod that the task runs in, which stay.
    returned: with O(state=drain)
    type: list
    elements: dict
    contains: *entry
  remaining:
    description: The pods that should have gone and have not, each with what holds it.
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
    description: The module's last 20 log records on a failure, and its last 200 where they are asked for.
    returned: on failure, with -vvv and with ANSIBLE_DEBUG_LOGS; empty with no_log
    type: list
    elements: dict

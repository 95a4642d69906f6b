---
DOCUMENTATION:
  module: k8s_drain
  short_description: Cordon, drain or uncordon a node
  version_added: 0.1.0
  author: The ferry.kube maintainers
  description:
    - A drain cordons the node, evicts its pods side by side, and returns as soon as they are gone.
    - Pods are known by UID, so a successor with the same name is neither removed nor awaited.
    - If any pod may not be removed, none is, and this run's cordon is undone.
  extends_documentation_fragment:
    - ferry.kube.connection
  options:
    name:
      description: The node.
      type: str
      required: true
    state:
      description: What to do. V(cordon) and V(uncordon) ignore the options below.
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
        wait:
          description: Wait until the pods are gone, and retry those that a disruption budget holds.
          type: bool
          default: true
        wait_timeout:
          description: Seconds for all pods, after which the task fails. V(0) is no limit.
          type: int
          default: 600
        wait_sleep:
          description: The longest pause, in seconds, between retries, and between polls if pods cannot be watched.
          type: int
          default: 5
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

  - name: Return it to service
    ferry.kube.k8s_drain:
      name: worker-1
      state: uncordon

RETURN:
  result:
    description: What became of the node and its pods.
    returned: success
    type: str
    sample: node worker-1 marked unschedulable. 12 Pod(s) deleted from node.
  status:
    description: The HTTP status of the call that failed.
    returned: when the API server refused a call
    type: int
  log:
    description: The module's last log records.
    returned: on failure, and with -vvv
    type: list
    elements: dict

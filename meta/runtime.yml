---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - k8s_cp
    - k8s_drain
    - k8s_exec

---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - k8s_cp
    - k8s_drain
    - k8s_exec
  # These two share namespace and the other options that choose pods, which k8s_drain refuses.
  pod:
    - k8s_cp
    - k8s_exec

---
- name: Prefer the role's file to the playbook's
  ferry.kube.k8s_cp:
    local_path: data
    remote_path: /tmp/found/role

---
- name: Leave the cluster as it was
  hosts: localhost
  gather_facts: false
  tasks:
    # The pods go at once, so that the next drain does not meet them.
    - name: Remove the objects, and return the node to service
      ansible.builtin.shell: |
        set -e
        {{ kubectl }} delete deployments,statefulsets,daemonsets,replicasets,pods --all --force --grace-period 0 --wait=false
        {{ kubectl }} delete --ignore-not-found --wait=false namespace/{{ ns }} clusterrole/{{ ns }} clusterrolebinding/{{ ns }}
        {{ kubectl }} uncordon {{ node }}
      changed_when: true
      when: (work ~ '/node') is file

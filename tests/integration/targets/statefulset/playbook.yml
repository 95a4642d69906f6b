---
- name: A drain does not wait for a pod's successor
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Drain the node
      ferry.kube.k8s_drain:
        kubeconfig: "{{ config }}"
        name: "{{ node }}"
        pod_selectors: ["test={{ ns }}"]
        delete_options:
          wait_timeout: 100
      register: drained

    - name: Check the result
      ansible.builtin.assert:
        that:
          - drained is changed
          - drained.result == "node " ~ node ~ " marked unschedulable. 1 Pod(s) deleted from node."

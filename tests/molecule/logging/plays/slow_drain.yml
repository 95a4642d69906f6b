---
- name: A drain lasts until the test has seen its progress
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Drain the node
      ferry.kube.k8s_drain:
        kubeconfig: "{{ config }}"
        name: "{{ node }}"
        pod_selectors: ["held={{ ns }}"]
        delete_options:
          force: true
          wait_timeout: 100

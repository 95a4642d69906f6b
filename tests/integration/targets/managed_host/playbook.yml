---
- name: On a managed host the executable is cached, and paths are its own
  hosts: localhost
  gather_facts: false
  vars:
    ansible_connection: elsewhere
  module_defaults:
    group/ferry.kube.k8s:
      namespace: "{{ ns }}"
      pod: "{{ pod }}"
  tasks:
    - name: Run twice
      ferry.kube.k8s_exec:
        kubeconfig: /no/such/file:{{ config }}
        command: sh -c 'echo {{ item }} >>/tmp/runs'
      loop: [1, 2]

    - name: Do not search the controller's files
      ferry.kube.k8s_exec:
        kubeconfig: cluster
        command: "true"
      register: unsearched
      failed_when: unsearched.msg | default("") is not search("No configuration found")

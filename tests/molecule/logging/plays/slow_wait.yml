---
- name: A wait lasts long enough for a line of progress
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Wait in vain
      ferry.kube.k8s_exec:
        kubeconfig: "{{ config }}"
        namespace: default
        pod: deploy/ferry-test-absent
        command: "true"
        wait: true
        wait_timeout: 7
      no_log: "{{ hide | default(false) }}"
      register: waited
      failed_when: waited.msg is not search("timed out")

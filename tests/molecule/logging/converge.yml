---
- name: A task names its own log
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write a setting
      ferry.kube.k8s_cp:
        kubeconfig: "{{ config }}"
        namespace: "{{ ns }}"
        pod: app
        content: port=8080
        remote_path: /tmp/setting
        log_file: "{{ work }}/task.log"

---
- name: An init container exits the instant that its file appears
  hosts: localhost
  gather_facts: false
  environment:
    KUBECONFIG: "{{ config }}"
  tasks:
    - name: Copy the file
      ferry.kube.k8s_cp:
        namespace: "{{ ns }}"
        pod: "{{ pod }}"
        container: init
        local_path: seed
        remote_path: /shared/seed

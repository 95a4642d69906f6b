---
- name: A directory of 2,000 files comes down
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Fetch the directory
      ferry.kube.k8s_cp:
        kubeconfig: "{{ config }}"
        namespace: "{{ ns }}"
        pod: "{{ pod }}"
        remote_path: /tmp/data
        local_path: fetched
        state: from_pod
      register: fetched
      failed_when: fetched is failed or fetched is not changed

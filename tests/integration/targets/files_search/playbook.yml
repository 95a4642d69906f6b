---
- name: Paths are found under files/, and vaults are opened
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: cluster
      namespace: "{{ ns }}"
      pod: "{{ pod }}"
  roles:
    - app
  tasks:
    - name: Copy a file
      ferry.kube.k8s_cp:
        local_path: data
        remote_path: /tmp/found
        state: to_pod

    - name: Copy a directory's contents
      ferry.kube.k8s_cp:
        local_path: site/
        remote_path: /tmp/found

    - name: Write a vault string, in the background
      ferry.kube.k8s_cp:
        content: "{{ secret }}"
        remote_path: /tmp/found/secret
      async: 120
      poll: 1

    - name: Give what cannot be used
      ferry.kube.k8s_cp:
        kubeconfig: "{{ item.kubeconfig }}"
        local_path: absent
        remote_path: /tmp/found
      loop:
        - { kubeconfig: cluster, says: "^absent does not exist in local filesystem$" }
        - { kubeconfig: "cluster:nowhere", says: "Could not find or access 'nowhere'" }
        - { kubeconfig: [cluster], says: "a string or dict expected, but got <class 'list'> instead" }
      register: refused
      ignore_errors: true

    - name: Check the messages
      ansible.builtin.assert:
        that: item.msg is search(item.item.says)
        quiet: true
      loop: "{{ refused.results }}"

---
- name: Task keywords work as for any module
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: "{{ config }}"
      namespace: "{{ ns }}"
      pod: app
  tasks:
    - name: Accept an exit code
      ferry.kube.k8s_exec:
        command: sh -c 'exit 1'
      register: accepted
      failed_when: accepted.return_code != 1

    - name: Run in the background
      ferry.kube.k8s_exec:
        command: sh -c 'sleep 2; touch /tmp/found/async'
      async: 120
      poll: 1

    - name: Check only
      ferry.kube.k8s_exec:
        command: touch /tmp/found/checked
      check_mode: true
      register: checked

    - name: Misspell an option
      ferry.kube.k8s_exec:
        command: "true"
        containers: main
      register: misspelt
      ignore_errors: true

    - name: Run out of time
      ferry.kube.k8s_exec:
        command: sleep 600
      timeout: 3
      register: late
      ignore_errors: true

    - name: Give what cannot be used
      ferry.kube.k8s_cp:
        kubeconfig: "{{ item.kubeconfig }}"
        local_path: absent
        remote_path: /tmp/found
      loop:
        - { kubeconfig: "{{ config }}", says: "^absent does not exist in local filesystem$" }
        - { kubeconfig: "{{ config }}:nowhere", says: "Could not find or access 'nowhere'" }
        - { kubeconfig: [cluster], says: "a string or dict expected, but got <class 'list'> instead" }
      register: refused
      ignore_errors: true

    - name: Check the messages
      ansible.builtin.assert:
        that: item.msg is search(item.item.says)
        quiet: true
      loop: "{{ refused.results }}"

    - name: Check the results
      ansible.builtin.assert:
        that:
          - checked is skipped
          - 'misspelt.msg.startswith("Unsupported parameters for (ferry.kube.k8s_exec) module: containers.")'
          - late is failed

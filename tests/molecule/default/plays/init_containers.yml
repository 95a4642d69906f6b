---
- name: Stand in for a host that cannot be reached
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Add it
      ansible.builtin.add_host:
        name: unreachable.invalid

- name: A running init container takes a file, and a waiting container refuses it
  hosts: unreachable.invalid
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: ~/config
      namespace: "{{ ns }}"
      pod: starting
  tasks:
    - name: Work from the controller
      delegate_to: 127.0.0.1
      block:
        - name: Copy into the init container
          ferry.kube.k8s_cp:
            container: init
            wait: true
            local_path: ~/dump
            remote_path: /shared/seed

        - name: Read it back
          ferry.kube.k8s_exec:
            container: init
            command: cat /shared/seed
          register: read

        - name: Copy into the main container
          ferry.kube.k8s_cp:
            container: main
            local_path: ~/dump
            remote_path: /shared/other
          register: refused
          ignore_errors: true

    - name: Check the results
      ansible.builtin.assert:
        that:
          - read.stdout_lines == ["one", "two"]
          - read.rc == 0 and read.return_code == 0
          - refused is failed
          - refused.msg == "Pod container main is not started"

- name: An init container exits the instant that its file appears
  hosts: localhost
  gather_facts: false
  environment:
    KUBECONFIG: "{{ config }}"
  tasks:
    - name: Set it spinning, and copy the file
      ferry.kube.k8s_cp:
        namespace: "{{ ns }}"
        pod: impatient
        container: init
        wait: true
        local_path: "{{ work }}/{{ item.source }}"
        remote_path: /shared/{{ item.name }}
      loop:
        - { source: dump, name: go }
        - { source: seed, name: seed }

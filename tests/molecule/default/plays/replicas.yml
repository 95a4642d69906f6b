---
- name: Pipe files in and out of a StatefulSet that is still starting
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: "{{ config }}"
  tasks:
    - name: Start it
      ansible.builtin.command: "{{ kubectl }} scale statefulset/db --replicas 2"
      changed_when: true

    - name: Restore in every replica
      ferry.kube.k8s_exec:
        namespace: "{{ ns }}"
        pod: sts/db
        all_pods: true
        wait: true
        argv: [tee, restored]
        chdir: /tmp
        stdin_file: "{{ work }}/dump"
      register: restored

    - name: Dump from one
      ferry.kube.k8s_exec:
        namespace: "{{ ns }}"
        label_selectors: app=db
        command: sh -c 'echo $NUMBER $FLAG $TEXT'
        env:
          NUMBER: 5
          FLAG: true
          TEXT: it's
        stdout_file: "{{ work }}/dumped"
      register: dumped

    - name: Run out of time
      ferry.kube.k8s_exec:
        namespace: "{{ ns }}"
        pod: db-1
        command: sleep 300
        timeout: "1"
      register: late
      failed_when: late.timedout.period != 1

    - name: Tell that by Ansible's own test
      ansible.builtin.assert:
        that: late is timedout
      when: ansible_version.minor >= 18

    - name: Check the results
      ansible.builtin.assert:
        that:
          - restored is changed
          - restored.pods | map(attribute='pod') | list == ['db-0', 'db-1']
          - restored.pods | map(attribute='stdout_lines') | unique == [['one', 'two']]
          - dumped.pod == 'db-0' and dumped.container == 'main'
          - (dumped.end | to_datetime('%Y-%m-%d %H:%M:%S.%f')) > (dumped.start | to_datetime('%Y-%m-%d %H:%M:%S.%f'))

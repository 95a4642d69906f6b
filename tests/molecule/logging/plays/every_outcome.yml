---
- name: Every outcome
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: "{{ config }}"
      namespace: "{{ ns }}"
      pod: app
  tasks:
    - name: Copy
      ansible.builtin.copy:
        content: "{{ secret }}"
        dest: "{{ work }}/copied"
        mode: "0600"
      diff: true
      notify: Handle

    - name: Read back
      ansible.builtin.slurp:
        src: "{{ work }}/{{ item }}"
      loop: [copied]
      no_log: "{{ secret is undefined }}"

    - name: Hide
      ansible.builtin.command: echo {{ item }}
      loop: ["{{ secret }}"]
      changed_when: false
      no_log: true
      register: echoed

    - name: Use what was hidden
      ansible.builtin.assert:
        that: item.rc == 0
      loop: "{{ echoed.results }}"
      loop_control:
        label: a label

    - name: Load variables
      ansible.builtin.include_vars: "{{ work }}/loaded.json"

    - name: Hide ours
      ferry.kube.k8s_exec:
        command: "{{ secret }}"
      no_log: "{{ secret is defined }}"
      register: hidden
      ignore_errors: true

    - name: Loop
      ferry.kube.k8s_exec:
        command: sh -c 'cat; echo "$A"; exit {{ item }}'
        stdin: "{{ secret }} in"
        env: { A: "{{ secret }} env" }
      loop: [0, 1, 2]
      when: item != 1
      register: looped
      ignore_errors: true

    - name: Retry
      ansible.builtin.debug:
        msg: again
      register: tried
      until: tried.attempts == 2
      retries: 3
      delay: 0

    - name: Skip
      ansible.builtin.fail:
      when: secret is undefined

  handlers:
    - name: Handle
      ansible.builtin.debug:
        msg: handled

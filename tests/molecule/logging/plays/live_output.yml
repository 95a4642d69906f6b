---
- name: Commands show their output
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: "{{ config }}"
    group/ferry.kube.pod:
      namespace: "{{ ns }}"
      pod: app
    ferry.kube.k8s_exec:
      live_output: true
  tasks:
    - name: Show colours, a secret and a last line without its end
      ferry.kube.k8s_exec:
        pod: [app]
        shell: printf '\033[31mred\033[0m\t%s\n' "$DB_PASSWORD"; sleep 1; printf last >&2
        env:
          DB_PASSWORD: pass-91f3

    - name: Show nothing
      ferry.kube.k8s_exec:
        command: echo hidden
      no_log: true

    - name: Write to a file in the background, until the file has the first line
      ferry.kube.k8s_exec:
        shell: echo begun; until [ -e /tmp/followed ]; do sleep 1; done; echo failing >&2; exit 3
        output_log: "{{ work }}/async.log"
        timeout: 170
      async: 180
      poll: 0
      register: job

    - name: Follow that file
      ansible.builtin.wait_for:
        path: "{{ work }}/async.log"
        search_regex: begun

    - name: Let the command go on
      ferry.kube.k8s_exec:
        command: touch /tmp/followed

    - name: Wait for its end
      ansible.builtin.async_status:
        jid: "{{ job.ansible_job_id }}"
      register: ended
      until: ended is finished
      retries: 180
      delay: 1
      failed_when: ended is finished and ended.rc != 3

    - name: Use the module that has no namespace under the same defaults
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        state: cordon
      check_mode: true

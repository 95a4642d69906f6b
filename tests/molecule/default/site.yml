---
- name: Keep a directory in step
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the web root like the site
      ferry.kube.k8s_cp:
        kubeconfig: "{{ config }}"
        namespace: "{{ ns }}"
        pod: app
        local_path: site/
        remote_path: /tmp/www
        mode: 0640 # noqa: yaml[octal-values] the number is what is tested
        delete: true
        exclude: [.git, "*.log"]
      diff: true
      register: synced

    - name: Note the first diff
      ansible.builtin.copy:
        content: "{{ synced.diff | default([]) | to_json }}"
        dest: "{{ work }}/diff"
        force: false
        mode: "0600"
      check_mode: false
      diff: false
      changed_when: false

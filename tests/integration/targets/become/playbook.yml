---
- name: A local task runs as a user who cannot reach the collection
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run a command
      become: true
      become_method: ansible.builtin.su
      become_flags: --shell /bin/sh
      become_user: nobody
      ferry.kube.k8s_exec:
        kubeconfig: "{{ lookup('ansible.builtin.file', config) | from_yaml }}"
        namespace: "{{ ns }}"
        pod: "{{ pod }}"
        command: touch /tmp/ran

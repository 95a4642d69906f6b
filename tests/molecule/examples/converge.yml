---
- name: Run the examples that can be repeated
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run one
      ansible.builtin.command:
        chdir: "{{ work }}"
        cmd: "{{ example }}/{{ item }}"
      loop:
        - seed_init_container.yml
        - collect_logs.yml --extra-vars remote_logs=/var/log/web
      register: played
      changed_when: played.stdout is not search("changed=0")

---
- name: Stop the managed host
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End its namespaces
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: cat host.log; kill -KILL "$(cat host.pid)"; rm host.pid
        removes: host.pid

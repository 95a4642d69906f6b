---
- name: Use each installation
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the playbook
      ansible.builtin.command:
        chdir: "{{ work }}"
        cmd: "{{ as_user }} {{ item.key }} {{ all_three }} --inventory {{ item.value }} --forks 12 --extra-vars way={{ item.key }}"
      loop: "{{ hosts_by_way | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      vars:
        hosts_by_way: { galaxy: "a,", full: "a,", arm64: "a,", git: "a,b,c,d,e,f,g,h,i,j,k,l" }
      register: played
      changed_when: played.stdout is search("changed=[1-9]")

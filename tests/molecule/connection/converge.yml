---
- name: Run the role through both plugins
  hosts: pods
  vars:
    app_fetched: "{{ work }}"
  roles: [app]
  post_tasks:
    - name: Compare the results, but for the names of temporary and local files
      ansible.builtin.assert:
        that: [item is changed, own == other]
        quiet: true
      vars:
        differing: [src, dest, invocation, warnings]
        own: "{{ item | dict2items | rejectattr('key', 'in', differing) | items2dict }}"
        other: "{{ hostvars.theirs[names[index]] | dict2items | rejectattr('key', 'in', differing) | items2dict }}"
        names: [app_file, app_template, app_copy, app_lineinfile, app_fetch]
      loop: "{{ [app_file, app_template, app_copy, app_lineinfile, app_fetch] }}"
      loop_control:
        index_var: index
        label: "{{ names[index] }}"
      when: inventory_hostname == 'ours'

- name: Run it again with pipelining, which changes nothing
  hosts: ours
  gather_facts: false
  vars:
    ansible_pipelining: true
    app_fetched: "{{ work }}"
  roles: [app]
  post_tasks:
    - name: Check that
      ansible.builtin.assert:
        that: "[app_file, app_template, app_copy, app_lineinfile, app_fetch] | select('changed') | list == []"
        quiet: true

---
- name: Reload
  ansible.builtin.shell: echo reloaded >>/srv/app/reloads
  changed_when: true

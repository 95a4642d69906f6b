---
- name: Task keywords, and input that cannot be used
  ansible.builtin.import_playbook: plays/keywords.yml

- name: Init containers
  ansible.builtin.import_playbook: plays/init_containers.yml

- name: Every replica
  ansible.builtin.import_playbook: plays/replicas.yml

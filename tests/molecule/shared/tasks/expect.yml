---
# Each of `expectations` has a name, a line of bash to `run` in the scenario's own folder, and the lines that it should print.
- name: Look, and compare
  ansible.builtin.shell:
    cmd: set -o pipefail; {{ item.run }}
    chdir: "{{ work }}"
    executable: bash
  loop: "{{ expectations }}"
  loop_control:
    label: "{{ item.name }}"
  register: seen
  changed_when: false
  failed_when: seen.rc != 0 or seen.stdout_lines != item.want

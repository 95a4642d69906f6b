---
# Upgrades the nodes zone by zone, and all nodes of a zone at once. Put their label into the inventory file, and run:
#
#   ansible-playbook -i files/workers.kube.yml upgrade_zones.yml -e '{"upgrade_command": "apt-get -y dist-upgrade"}'
#
# The other zones must have room for the pods of one. A zone is not touched if the forecast finds a blocker. The first
# failure ends the play, and a second run lifts the cordons that the first has left.
#
# A node without a zone is left out.
- name: Upgrade the nodes zone by zone
  hosts: "{{ zones }}"
  serial: "{{ zones | map('extract', groups) | map('length') | list }}"
  any_errors_fatal: true
  gather_facts: false
  vars:
    zones: "{{ groups | select('match', 'zone_') | sort }}"
  module_defaults:
    ferry.kube.k8s_drain: "{{ cluster }}" # the one that the inventory has listed
  tasks:
    - name: Check the variables and the batch before a node is touched
      ansible.builtin.assert:
        that:
          - upgrade_command is defined
          - ansible_play_batch | map('extract', hostvars, 'zone') | unique | length == 1
        fail_msg: Set upgrade_command to what upgrades a node. With --limit, name a single zone.
        quiet: true

    - name: Drain the zone, and wait until its workloads are whole again # noqa: run-once[task]
      ferry.kube.k8s_drain:
        name: "{{ ansible_play_batch }}"
        preflight: true
        cordon_owner: upgrade
        uncordon_on_failure: true
        delete_options:
          ignore_daemonsets: true
          delete_emptydir_data: true
          wait_for_replacements: true
      delegate_to: localhost
      run_once: true

    - name: Upgrade each node
      ansible.builtin.command: "{{ upgrade_command }}"
      become: true
      changed_when: true

    - name: Return each to service once it is Ready, unless the cordon is somebody else's
      ferry.kube.k8s_drain:
        name: "{{ inventory_hostname }}"
        state: uncordon
        cordon_owner: upgrade
        wait_ready: true
      delegate_to: localhost

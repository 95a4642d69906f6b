---
# Upgrades the hosts of the group "nodes", one at a time, in the cluster of your kubeconfig:
#
#   ansible-playbook -i inventory upgrade_nodes.yml -e '{"upgrade_command": "apt-get -y dist-upgrade"}'
#
# The first failure ends the play. A node whose drain fails goes back into service; one that fails later stays cordoned.
# Each upgraded node is uncordoned, even if it was cordoned before.
#
# A workload stays up if it has a disruption budget or is a Deployment that surge can restart. Pods that come back
# to a cordoned node go down with it; the drain warns of those.
- name: Upgrade the nodes one at a time
  hosts: nodes
  serial: 1
  any_errors_fatal: true
  gather_facts: false
  vars:
    node: "{{ inventory_hostname }}" # its name in Kubernetes
    upgrade_reboots: true
  tasks:
    - name: Check the variables before a node is touched
      ansible.builtin.assert:
        that: upgrade_command is defined
        fail_msg: Set upgrade_command to what upgrades a node.
        quiet: true

    - name: Drain the node, and wait until its workloads are whole again
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        uncordon_on_failure: true
        delete_options:
          ignore_daemonsets: true
          delete_emptydir_data: true
          surge: true
          critical_last: true
          wait_for_replacements: true
          wait_for_volume_detach: true
          wait_timeout: 900
      delegate_to: localhost

    - name: Upgrade it
      ansible.builtin.command: "{{ upgrade_command }}"
      become: true
      changed_when: true

    - name: Reboot it
      ansible.builtin.reboot:
      become: true
      when: upgrade_reboots | bool

    - name: Return it to service once it is Ready
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        state: uncordon
        wait_ready: true
      delegate_to: localhost

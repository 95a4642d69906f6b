---
# Upgrades the hosts of the group "nodes", one at a time, in the cluster of your kubeconfig:
#
#   ansible-playbook -i inventory upgrade_nodes.yml -e '{"upgrade_command": "apt-get -y dist-upgrade"}'
#
# The first failure ends the play. A node whose drain fails goes back into service; one that fails later stays cordoned.
# A second run lifts the cordon that the first has left. A node that somebody else has cordoned is upgraded, and stays
# cordoned.
#
# A node is not touched if the forecast finds a blocker, such as a pod that no other node can take.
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
    upgrade_max_unavailable: 2 # the node that is being upgraded, and one that is broken or cordoned
  tasks:
    - name: Check the variables before a node is touched
      ansible.builtin.assert:
        that: upgrade_command is defined
        fail_msg: Set upgrade_command to what upgrades a node.
        quiet: true

    - name: Drain the node, and wait until its workloads are whole again
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        preflight: true
        max_unavailable: "{{ upgrade_max_unavailable }}"
        cordon_owner: upgrade
        uncordon_on_failure: true
        delete_options:
          ignore_daemonsets: true
          delete_emptydir_data: true
          surge: true
          critical_last: true
          wait_for_jobs: 300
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

    - name: Return it to service once it is Ready, unless the cordon is somebody else's
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        state: uncordon
        cordon_owner: upgrade
        wait_ready: true
      delegate_to: localhost

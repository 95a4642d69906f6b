---
# Moves all pods off the nodes of a pool, in the cluster of your kubeconfig:
#
#   ansible-playbook retire_pool.yml -e pool_selector=pool=old --check   # what would stop it?
#   ansible-playbook retire_pool.yml -e pool_selector=pool=old
#
# Create the new pool first, as the forecast does not count on an autoscaler. Nothing is changed while it finds a
# blocker. After a later failure the whole pool stays cordoned, and a second run continues.
#
# To call the retirement off, run it with -e pool_state=uncordon. That lifts only the cordons which it has set.
- name: Retire a node pool
  hosts: localhost
  gather_facts: false
  vars:
    pool_state: drain
    pool_parallel: 2
  tasks:
    - name: Cordon the whole pool, and drain a few nodes at a time
      ferry.kube.k8s_drain:
        node_selectors: ["{{ pool_selector | mandatory('Set pool_selector to a label of the nodes, such as pool=old.') }}"]
        state: "{{ pool_state }}"
        parallel: "{{ pool_parallel }}"
        preflight: true
        cordon_owner: retire-pool
        delete_options:
          ignore_daemonsets: true
          delete_emptydir_data: true
          surge: true
          critical_last: true
          wait_for_jobs: 600
          wait_for_replacements: true
          wait_for_volume_detach: true
          wait_timeout: 1500
      register: pool

    - name: Name the nodes that can now be deleted
      ansible.builtin.debug:
        msg: "{{ pool.nodes | map(attribute='name') | list }}"
      when: pool_state == 'drain' and not ansible_check_mode

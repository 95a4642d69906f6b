---
# Puts a new nginx.conf into every replica, and reloads those in which it has changed, one after the other:
#
#   ansible-playbook roll_config.yml -e 'k8s_namespace=shop pod=deploy/web config_file=nginx.conf'
#
# Add --check --diff to see what would change. Each replica checks the file before it replaces the old one, and keeps
# that as a backup. After the first reload that fails, no other is tried. The replicas that were not reloaded then get
# their old file back, so you can remove the cause and run the playbook again.
- name: Roll out a configuration
  hosts: localhost
  gather_facts: false
  vars:
    k8s_namespace: default
    pod: deploy/web
    config_file: nginx.conf
  module_defaults:
    group/ferry.kube.pod:
      namespace: "{{ k8s_namespace }}"
  tasks:
    - name: Roll it out
      block:
        - name: Check it in each replica, and put it in place
          ferry.kube.k8s_cp:
            pod: "{{ pod }}"
            all_pods: true
            local_path: "{{ config_file | expanduser | realpath }}" # a task would take a relative one from the playbook's folder
            remote_path: /etc/nginx/nginx.conf
            validate: nginx -t -c %s
            backup: true
          register: shipped

        - name: Reload the replicas that have got it
          ferry.kube.k8s_exec:
            pod: "{{ shipped.changed_pods }}"
            command: nginx -s reload
            parallel: 1
            max_failures: 0
          register: reloaded

      rescue:
        # Otherwise the next run would find their files right, and never reload them.
        - name: Put the old file back in the replicas that still run with it
          vars:
            reloaded_pods: "{{ reloaded.pods | default([]) | selectattr('rc', 'defined') | selectattr('rc', 'eq', 0) | map(attribute='pod') }}"
          ferry.kube.k8s_exec:
            pod: "{{ item.pod }}"
            argv: [mv, "{{ item.backup_file }}", /etc/nginx/nginx.conf]
          loop: "{{ shipped.pods | default([]) | selectattr('backup_file', 'defined') | rejectattr('pod', 'in', reloaded_pods) }}"
          loop_control:
            label: "{{ item.pod }}"

        - name: Report the failure
          ansible.builtin.fail:
            msg: "{{ ansible_failed_result.msg }}"

---
# Restores what dump_database.yml has written. The dump's tables REPLACE those of the same name.
#
#   ansible-playbook restore_database.yml -e 'k8s_namespace=shop pod=db-0 database=shop dump_file=backups/shop.dump'
#
# Name the primary's pod: a workload could lead to a standby. In one transaction, a restore that is cut changes nothing.
# Set database_password, from a vault, if the pod's own settings do not let the user in.
- name: Restore a database
  hosts: localhost
  gather_facts: false
  vars:
    k8s_namespace: default
    pod: db-0
    database: shop
    database_user: postgres
    dump_file: backups/{{ database }}.dump
  tasks:
    - name: Stream the file into pg_restore
      ferry.kube.k8s_exec:
        namespace: "{{ k8s_namespace }}"
        pod: "{{ pod }}"
        argv: [pg_restore, --clean, --if-exists, --single-transaction, "--username={{ database_user }}", "--dbname={{ database }}"]
        env:
          PGPASSWORD: "{{ database_password | default(omit) }}"
        stdin_file: "{{ dump_file | expanduser | realpath }}"
        timeout: 3600

---
# Runs a long SQL script in a PostgreSQL database, and shows its output as it comes:
#
#   ansible-playbook migrate_database.yml -e 'k8s_namespace=shop pod=db-0 database=shop script_file=migration.sql'
#
# All output is also appended to migration.log, whether the script succeeds, fails or runs out of time.
# Set database_password, from a vault, if the pod's own settings do not let the user in.
- name: Migrate a database
  hosts: localhost
  gather_facts: false
  vars:
    k8s_namespace: default
    pod: db-0 # the primary; sts/db could choose a standby
    database: shop
    database_user: postgres
    script_file: migration.sql
    output_file: migration.log
    script_in_pod: /tmp/migration.sql
  module_defaults:
    group/ferry.kube.pod:
      namespace: "{{ k8s_namespace }}"
      pod: "{{ pod }}"
  tasks:
    # Through stdin, psql would take a script that a lost connection has cut for the whole, and commit it.
    - name: Upload the script
      ferry.kube.k8s_cp:
        local_path: "{{ script_file | expanduser | realpath }}" # a task would take a relative one from the playbook's folder
        remote_path: "{{ script_in_pod }}"
        no_preserve: true

    - name: Migrate
      block:
        - name: Run the script in one transaction
          ferry.kube.k8s_exec:
            argv:
              - psql
              - --username={{ database_user }}
              - --dbname={{ database }}
              - --file={{ script_in_pod }}
              - --single-transaction
              - --set=ON_ERROR_STOP=1
            env:
              PGPASSWORD: "{{ database_password | default(omit) }}" # unlike an argument, it stays out of the audit log
            live_output: true
            output_log: "{{ output_file | expanduser | realpath }}"
            timeout: 7200
      always:
        - name: Remove the script
          ferry.kube.k8s_exec:
            argv: [rm, "{{ script_in_pod }}"]

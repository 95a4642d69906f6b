---
# Dumps a PostgreSQL database to a file on the controller, for restore_database.yml:
#
#   ansible-playbook dump_database.yml -e 'k8s_namespace=shop pod=sts/db database=shop dump_file=backups/shop.dump'
#
# The dump streams from the command's stdout, so it takes no room in the pod. An earlier file is replaced only by a whole one.
# Set database_password, from a vault, if the pod's own settings do not let the user in.
- name: Dump a database
  hosts: localhost
  gather_facts: false
  vars:
    k8s_namespace: default
    pod: sts/db
    database: shop
    database_user: postgres
    dump_file: backups/{{ database }}.dump
    dump_path: "{{ dump_file | expanduser | realpath }}" # a task would take a relative one from the playbook's folder
  tasks:
    - name: Make a folder for it that only you can read, unless there is one
      ansible.builtin.file:
        path: "{{ dump_path | dirname }}"
        state: directory
        mode: "0700"
      when: dump_path | dirname is not directory

    - name: Stream the dump into the file
      ferry.kube.k8s_exec:
        namespace: "{{ k8s_namespace }}"
        pod: "{{ pod }}"
        argv: [pg_dump, --format=custom, "--username={{ database_user }}", "--dbname={{ database }}"]
        env:
          PGPASSWORD: "{{ database_password | default(omit) }}" # unlike an argument, it stays out of the audit log
        stdout_file: "{{ dump_path }}"
        timeout: 3600

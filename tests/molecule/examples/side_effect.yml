---
- name: Run the examples that change something each time
  hosts: localhost
  gather_facts: false
  tasks:
    # What is read here goes with the pods, which the upgrade replaces.
    - name: Dump the database, fail to dump it again, damage it, and restore it
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          {{ example }}/dump_database.yml
          if {{ example }}/dump_database.yml --extra-vars database_password=wrong >refusal 2>&1; then exit 1; fi
          grep 'password authentication failed' refusal
          {{ sql }} shop --command 'DELETE FROM orders WHERE n > 7' --command 'SELECT count(*) FROM orders' >orders
          {{ example }}/restore_database.yml
          {{ sql }} shop --command 'SELECT count(*) FROM orders WHERE md5 = md5(n::text)' >>orders
          {{ kubectl }} logs seeded >seeded
          {{ kubectl }} get pods --selector app=web --output name >replicas
          {{ kubectl }} delete statefulset/db pod/db-0 pod/seeded --ignore-not-found --now
      changed_when: true

    - name: Upgrade the nodes, and follow every change of the pods meanwhile
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          {{ kubectl }} get pods --watch --output json >watched 2>&1 &
          trap "kill $!" EXIT
          until grep -q '"app": "web"' watched; do sleep 0.1; done
          {{ example }}/upgrade_nodes.yml --inventory {{ scenario | quote }}/files/nodes.ini --extra-vars "seen=$PWD/seen upgrade_reboots=false"
      changed_when: true

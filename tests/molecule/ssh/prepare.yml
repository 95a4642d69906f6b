---
- name: Start the managed host
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start sshd, for half an hour at most
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          setsid unshare --mount --pid --fork --kill-child --mount-proc timeout 1800 \
            {{ tools | quote }} hosts {{ scenario | quote }}/files/host.sh {{ ssh_port }} {{ ansible_playbook_python | quote }} \
            </dev/null >host.log 2>&1 &
          echo $! >host.pid
          until grep -q 'Server listening' host.log; do kill -0 $! || { cat host.log; exit 1; }; sleep 0.1; done
      changed_when: true

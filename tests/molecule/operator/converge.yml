---
- name: Reconcile as an operator does
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start ansible-runner in the pod
      ansible.builtin.shell:
        executable: bash
        cmd: |
          set -o pipefail
          {{ kubectl }} exec operator -- python -c '
          import ansible_runner, sys, tempfile
          sys.exit(ansible_runner.run(private_data_dir=tempfile.mkdtemp(), playbook="/opt/book/reconcile.yml").rc)
          ' 2>&1 | tee -a {{ work | quote }}/runner.out
      register: reconciled
      changed_when: reconciled.stdout is not search("changed=0")

---
- name: Run playbooks, and keep what they print for verify.yml
  hosts: localhost
  gather_facts: false
  vars:
    play: "{{ playbook }} {{ scenario | quote }}/plays"
  tasks:
    # They mostly wait, so they run side by side.
    - name: Run them
      ansible.builtin.shell:
        chdir: "{{ work }}"
        executable: bash
        cmd: |
          set -o pipefail
          keep() { env "${@:2}" >"$1.out" 2>&1 || { cat "$1.out"; touch failed; }; }
          callback=ANSIBLE_CALLBACKS_ENABLED=ferry.kube.full_log
          # A relative path must be one file, although the modules run in the playbook's directory.
          keep outcomes $callback FERRY_LOG_FILE=run.log {{ play }}/every_outcome.yml --extra-vars secret=text-b83d0 &
          keep secrets {{ play }}/secrets.yml -vvvvvv --extra-vars @secrets.json &
          keep wait $callback FERRY_LOG_FILE="$PWD" {{ play }}/slow_wait.yml &
          keep live {{ play }}/live_output.yml &
          keep hidden {{ play }}/slow_wait.yml --extra-vars '{"hide": true}' &
          keep json ANSIBLE_STDOUT_CALLBACK=ansible.posix.json ANSIBLE_DEPRECATION_WARNINGS=false {{ play }}/slow_wait.yml &
          # The drain can only succeed if its progress is seen while it runs.
          {{ play }}/slow_drain.yml 2>&1 | tee drain.out | while read -r line; do
            if [[ $line == progress:*"disruption budget"* ]]; then {{ kubectl }} delete pdb/held --ignore-not-found; fi
          done || { cat drain.out; touch failed; }
          wait
          [[ ! -e failed ]]
      changed_when: true

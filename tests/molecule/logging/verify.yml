---
- name: Read the logs and the output
  hosts: localhost
  gather_facts: false
  vars:
    results: 'map(select(."@module" == "full_log"))'
    ends: '.[] | select(."@message" == "module ended")'
  tasks:
    - name: Compare what is there with what should be
      ansible.builtin.include_tasks: ../shared/tasks/expect.yml
      vars:
        expectations:
          - name: the task's own log, after two runs
            run: jq -sr '{{ ends }} | [.task, .host, .status] | join(" ")' task.log
            want: [Write a setting localhost changed, Write a setting localhost ok]
          - name: the mode, and the fields that all lines share
            run: find run.log -perm 600 && jq -sRe -f {{ scenario | quote }}/../shared/records.jq run.log >/dev/null
            want: [run.log]
          - name: every task's result
            run: jq -sr '{{ results }}[] | [.task, ."@message", .status, ."@level"] | join(" ")' run.log
            want:
              - Copy task ended changed info
              - Read back item ended ok info
              - Read back task ended ok info
              - Hide item ended ok info
              - Hide task ended ok info
              - Use what was hidden item ended ok info
              - Use what was hidden task ended ok info
              - Load variables task ended ok info
              - Hide ours task ended failed warn
              - Loop item ended changed info
              - Loop item ended skipped info
              - Loop item ended failed warn
              - Loop task ended failed warn
              - Retry attempt ended retry warn
              - Retry task ended ok info
              - Skip task ended skipped info
              - Handle task ended ok info
          - name: the first result
            run: jq -sr '{{ results }}[0] | .play, .action, .path, .host, .result.checksum, .duration > 0' run.log
            want:
              - Every outcome
              - ansible.builtin.copy
              - "{{ scenario }}/plays/every_outcome.yml:11"
              - localhost
              - "{{ 'text-b83d0' | hash('sha1') }}"
              - "true"
          - name: a loop whose no_log came out false
            run: jq -sr '{{ results }}[2].result.results[] | .content, .item' run.log
            want: ["********", copied]
          - name: our loop's result
            run: jq -sc '{{ results }}[12].result.results[2] | [.rc, .stdout_lines]' run.log
            want: ['[2,["********","********"]]']
          - name: the modules' ends, and whether they name the callback's task
            run: jq -sr '{{ results }}[12].task_id as $id | {{ ends }} | [.task, .host, .task_id == $id, .status] | join(" ")' run.log
            want: [Loop localhost true changed, Loop localhost true failed]
          - name: the secret, also in base64, in the log; and the usual output
            run: grep -e text-b83d0 -e dGV4dC1iODNk run.log; grep -oE 'TASK \[Copy\]|PLAY RECAP' outcomes.out
            want: ["TASK [Copy]", PLAY RECAP]
          - name: the secrets at the highest verbosity, which does show the log
            run: >-
              jq -r '.token, .password, .proxy_password, (.settings | .. | .["client-key-data", "certificate-authority-data"]? | strings)' secrets.json |
              grep -oFf - secrets.out; grep -o 'API call' secrets.out | uniq
            want: [API call]
          - name: a wait's progress, and a log that cannot be written
            run: >-
              grep -m1 '^progress: \[localhost\] 0:00:' wait.out | cut -d' ' -f4- &&
              tr '\n' ' ' <wait.out | grep -oE 'full_log is off|FERRY_LOG_FILE\) cannot be written' | sort -u
            want:
              - 'waiting for pod deploy/ferry-test-absent: deployments.apps "ferry-test-absent" not found'
              - FERRY_LOG_FILE) cannot be written
              - full_log is off
          - name: no progress with no_log, nor beside JSON
            run: "grep 'progress:' hidden.out; jq .stats.localhost.ok json.out"
            want: ["1"]
          - name: the live output, and the file of a command in the background
            run: grep -E '^std(out|err):' live.out | tr '\t' '>' && cat async.log
            want: ["stdout: [localhost] pod app: red>********", "stderr: [localhost] pod app: last", begun, failing]
          - name: the drain's progress, and its pod
            run: grep -o 'waiting for .* (Cannot evict pod' drain.out | uniq && {{ kubectl }} get pods --output name
            want: ["waiting for 1 of 1 pods: {{ ns }}/held (Cannot evict pod", pod/app]

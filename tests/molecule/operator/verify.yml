---
- name: Read the pod's log
  hosts: localhost
  gather_facts: false
  vars:
    program: /opt/collections/ansible_collections/ferry/kube/plugins/bin/linux_*/k8s_exec
    options: { namespace: "{{ ns }}", pod: app, command: hostname, log_file: /proc/1/fd/1 }
  tasks:
    - name: Run an executable without Ansible, with the log as an option
      ansible.builtin.command:
        cmd: "{{ kubectl }} exec --stdin operator -- sh -c 'cat >/tmp/args && FERRY_LOG_FILE= {{ program }} /tmp/args'"
        stdin: "{{ options | to_json }}"
      register: alone
      changed_when: false
      failed_when: (alone.stdout | from_json).stdout != "app\n"

    - name: Wait until the log has its last record
      ansible.builtin.shell: "{{ kubectl }} logs operator >{{ work | quote }}/log && grep -c 'module ended' {{ work | quote }}/log"
      register: ends
      until: ends.stdout == "9"
      retries: 60
      delay: 1
      changed_when: false

    - name: Compare what is there with what should be
      ansible.builtin.include_tasks: ../shared/tasks/expect.yml
      vars:
        outcomes: [Upload changed, Download changed, Run a command changed, Drain the node changed, Upload ok, Download ok, Run a command ok, Drain the node ok]
        expectations:
          - name: the pod's user and root
            run: >-
              {{ kubectl }} exec operator -- sh -c "id -u; id -un >/dev/null 2>&1 || echo nameless; grep -c '^[^ ]* / [^ ]* ro,' /proc/mounts"
            want: ["1000710000", nameless, "1"]
          - name: the file, and the pods that are left
            run: "{{ kubectl }} get pods --output name && {{ kubectl }} exec app -- cat /tmp/again"
            want: [pod/app, pod/operator, uploaded]
          - name: ansible-runner's output
            run: "grep -oE 'progress: .localhost.|PLAY RECAP|errantly|cannot be written' runner.out | uniq"
            want: ["progress: [localhost]", PLAY RECAP]
          - name: the form of each line
            run: jq -sRe -f {{ scenario | quote }}/../shared/records.jq log
            want: ["true"]
          - name: the identity
            run: jq -r 'select(."@message" == "connecting") | .from + " " + .user' log | uniq
            want: ["service account system:serviceaccount:{{ ns }}:default"]
          - name: the results
            run: jq -r 'select(."@message" == "task ended") | .task + " " + .status' log
            want: "{{ outcomes }}"
          - name: the modules' ends
            run: jq -r 'select(."@message" == "module ended" and .task) | .task + " " + .status' log
            want: "{{ outcomes }}"
          - name: a result that is longer than a pipe, and the progress
            run: >-
              jq -sr 'first(.[].result.stdout_lines | values)[-1]' log &&
              jq -r 'select(."@message" == "progress").detail' log | grep -o 'its grace period of 6 s is still running' | uniq
            want: ["20000", its grace period of 6 s is still running]

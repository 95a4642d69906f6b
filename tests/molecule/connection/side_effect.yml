---
- name: Use Ansible's keywords on the connection
  hosts: ours
  gather_facts: false
  vars:
    ansible_pipelining: true
    # The script that keeps the stream leads the session of a command's parent.
    note_stream: cut -d ' ' -f 6 /proc/$PPID/stat /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/stat | sort -n | head -n 1 >>/tmp/streams
  tasks:
    - name: Wait for the connection
      ansible.builtin.wait_for_connection:
        timeout: 120

    - name: Become another user
      ansible.builtin.shell: id -un >/tmp/became
      become: true
      become_method: ansible.builtin.su
      become_user: app
      changed_when: true

    - name: Start a job that outlives its stream
      ansible.builtin.shell: until [ -e /tmp/go ]; do sleep 0.1; done; echo finished >/tmp/job
      async: 300
      poll: 0
      register: job
      changed_when: true

    - name: Note the stream in two tasks
      ansible.builtin.raw: "{{ note_stream }}"
      loop: [1, 2]
      changed_when: true

    - name: Reset the connection, whose namespace is a template
      ansible.builtin.meta: reset_connection

    - name: Note the stream, and let the job end
      ansible.builtin.raw: "{{ note_stream }}; touch /tmp/go"
      changed_when: true

    - name: Wait for the job
      ansible.builtin.async_status:
        jid: "{{ job.ansible_job_id }}"
      register: status
      until: status.finished
      retries: 100
      delay: 1

    - name: Copy into the host's pod, from the role's files on the controller
      ferry.kube.k8s_cp:
        local_path: roles/app/files/index.html
        remote_path: /tmp/page

    - name: Run a command there
      ferry.kube.k8s_exec:
        command: cp /tmp/page /tmp/second

- name: Reach pods from another host
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Delegate to the pod
      ansible.builtin.raw: echo delegated >/tmp/delegated
      delegate_to: ours
      changed_when: true

    - name: Write an inventory whose kubeconfig will be encrypted
      ansible.builtin.copy:
        dest: "{{ work }}/odd.kube.yml"
        mode: "0600"
        content: "{{ inventory | to_json }}"
      vars:
        inventory:
          plugin: ferry.kube.inventory
          kubeconfig: encrypted
          pods: [{ namespace: "{{ ns }}", label_selectors: [odd] }]
          compose: { composed: workload }

    - name: Run a playbook with it, and with a module that is not delegated on kubernetes.core's connection
      ansible.builtin.shell:
        chdir: "{{ work }}"
        executable: bash
        cmd: |
          set -e -o pipefail
          export ANSIBLE_VAULT_PASSWORD_FILE={{ scenario | quote }}/../default/vault_password
          ansible-vault encrypt --output encrypted {{ config | quote }} 2>&1 | cat
          KUBECONFIG=/dev/null {{ playbook }} --inventory odd.kube.yml {{ scenario | quote }}/plays/listed.yml 2>&1 | tee listed
      changed_when: true

- name: Close the connection
  hosts: ours
  gather_facts: false
  tasks:
    - name: Reset it
      ansible.builtin.meta: reset_connection

---
- name: Prepare both sides
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Fill the pod with an old site, and with 2,000 files of 25 MB
      ansible.builtin.command:
        cmd: "{{ kubectl }} exec --stdin app -- sh -e"
        stdin: |
          mkdir /tmp/www /tmp/found /tmp/data
          cd /tmp/www
          echo old home >index
          touch stale app.log
          for d in $(seq 40); do
            mkdir /tmp/data/d$d
            for f in $(seq 50); do head -c 12500 /dev/urandom >/tmp/data/d$d/f$f; done
          done
      changed_when: true

    # The vaulted kubeconfig has no current context, so it works only together with files/choice.
    - name: Write the local files
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          cp {{ config | quote }} vaulted
          kubectl --kubeconfig vaulted config rename-context "$(kubectl --kubeconfig vaulted config current-context)" found
          kubectl --kubeconfig vaulted config unset current-context
          ansible-vault encrypt vaulted
          ln -s {{ config | quote }} config
          printf 'one\r\ntwo\n' >dump
          head -c 32000000 /dev/urandom >seed
      changed_when: true

    - name: Preview the new site
      ansible.builtin.command: "{{ playbook }} {{ scenario | quote }}/site.yml --check --diff"
      register: previewed
      changed_when: false

    - name: Check that the preview shows the changes, and makes none
      ansible.builtin.assert:
        that:
          - previewed.stdout is search("-old home\n\\+new home\n")
          - previewed.stdout_lines is superset(["delete /tmp/www/stale", "create /tmp/www/logo"])
          - previewed.stdout is search("changed=1")
          - lookup('ansible.builtin.pipe', kubectl ~ " exec app -- sh -c 'cd /tmp/www; echo * $(cat index)'") == "app.log index stale old home"
        fail_msg: "{{ previewed.stdout }}"

    - name: Keep the preview for verify.yml
      ansible.builtin.command: mv {{ work | quote }}/diff {{ work | quote }}/previewed
      changed_when: true

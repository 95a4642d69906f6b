---
- name: Spoil the caches
  hosts: localhost
  gather_facts: false
  tasks:
    # Wherever the user "exposed" would look, a file of the right name and size waits that another user has put there.
    - name: Cut one executable short, and plant others
      ansible.builtin.shell: # noqa: command-instead-of-shell on_host needs one
        cmd: "{{ on_host }} sh -e"
        stdin: |
          original=$(echo /home/login/.cache/ferry.kube/k8s_exec-*)
          for dir in /home/exposed/.cache/ferry.kube /var/tmp/ferry.kube-1002; do
            mkdir -p $dir
            planted=$dir/${original##*/}
            printf '#!/bin/sh\ntouch /tmp/planted-ran\nexit\n' >$planted
            truncate --reference $original $planted
            chmod 755 $planted
          done
          chown -R exposed /home/exposed/.cache
          chown -R service /var/tmp/ferry.kube-1002
          truncate --size 4096 $original
          install -d -o exposed "/home/$(echo '<<6*7>>' | tr '<>' '{}')"
          ln -s /home/*6* /home/private
      changed_when: true

- name: An executable runs only whole, and from where no other user can write
  hosts: login
  gather_facts: false
  module_defaults:
    ferry.kube.k8s_exec:
      kubeconfig: /etc/kubeconfig
      namespace: "{{ ns }}"
      pod: app
  tasks:
    - name: Replace the one that is cut short
      ferry.kube.k8s_exec:
        command: touch /tmp/ran-replaced

    - name: Find no place
      ferry.kube.k8s_exec:
        command: touch /tmp/ran-refused
      delegate_to: exposed
      register: refused
      ignore_errors: true

    - name: Check that the message has each cause, and the way out
      ansible.builtin.assert:
        that: item in refused.msg
        quiet: true
      loop:
        - "/home/exposed/.cache: others can write to /home/exposed;"
        - "/tmp/ansible-exposed: programs cannot run there (noexec);"
        - "/var/tmp: /var/tmp/ferry.kube-1002 is a link, or is open to another user;"
        - Set XDG_CACHE_HOME

    - name: Take that way, to a folder that has a template for its name
      ferry.kube.k8s_exec:
        command: touch /tmp/ran-exposed
      delegate_to: exposed
      environment:
        XDG_CACHE_HOME: /home/private

    - name: Become a user without a home, where remote_tmp is shared and does not exist yet
      ferry.kube.k8s_cp:
        content: text
        remote_path: /tmp/checked
        kubeconfig: /etc/kubeconfig
        namespace: "{{ ns }}"
        pod: app
      vars:
        ansible_become: true
        ansible_become_user: service
        ansible_remote_tmp: /var/tmp/shared/tmp

    - name: Do not search the controller's files
      ferry.kube.k8s_exec:
        kubeconfig: host.sh
        command: "true"
      register: unsearched
      failed_when: unsearched.msg | default("") is not search("No configuration found")

- name: A local task runs as a user who cannot reach the collection
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a cache that is not in the way of the machine's own
      ansible.builtin.tempfile:
        state: directory
        path: /var/tmp
      register: cache

    - name: Use it
      block:
        - name: Give it to that user
          ansible.builtin.file:
            path: "{{ cache.path }}"
            owner: nobody

        - name: Run a command
          become: true
          become_method: ansible.builtin.su
          become_flags: --shell /bin/sh
          become_user: nobody
          environment:
            XDG_CACHE_HOME: "{{ cache.path }}"
            FERRY_LOG_FILE: ""
          ferry.kube.k8s_exec:
            kubeconfig: "{{ lookup('ansible.builtin.file', config) | from_yaml }}"
            namespace: "{{ ns }}"
            pod: app
            command: touch /tmp/ran-nobody
      always:
        - name: Remove it
          ansible.builtin.file:
            path: "{{ cache.path }}"
            state: absent

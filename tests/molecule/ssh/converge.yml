---
- name: Six forks reach one user of one host at once
  hosts: login:twin*
  gather_facts: false
  tasks:
    - name: Run a command, with paths that are the host's
      ferry.kube.k8s_exec:
        kubeconfig: /no/such/file:/etc/kubeconfig
        namespace: "{{ ns }}"
        pod: app
        command: touch /tmp/ran-{{ inventory_hostname }}
        creates: /tmp/ran-{{ inventory_hostname }}

- name: Use the modules on a host, which needs Python only for async
  hosts: login
  gather_facts: false
  environment:
    KUBECONFIG: /etc/kubeconfig
  module_defaults:
    ferry.kube.k8s_cp:
      namespace: "{{ ns }}"
      pod: app
  tasks:
    - name: Upload a file that only root can read
      ferry.kube.k8s_cp:
        local_path: /etc/host_key
        remote_path: /tmp/key
      become: true

    - name: Download it as a user without a home
      ferry.kube.k8s_cp:
        state: from_pod
        remote_path: /tmp/key
        local_path: /tmp/downloaded
        log_file: /tmp/service.log
      vars:
        ansible_become: true
        ansible_become_user: service

    - name: Drain in the background
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        pod_selectors: ["drained={{ ns }}"]
        delete_options:
          force: true
          terminate_grace_period: 0
      async: 120
      poll: 1
      vars:
        ansible_python_interpreter: /mnt/python/bin/python

    - name: Upload in the background, as that other user
      ferry.kube.k8s_cp:
        local_path: /tmp/downloaded
        remote_path: /tmp/again
      async: 120
      poll: 1
      vars:
        ansible_become: true
        ansible_become_user: service
        ansible_python_interpreter: /mnt/python/bin/python

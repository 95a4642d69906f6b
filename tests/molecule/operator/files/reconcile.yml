---
- name: Reconcile
  hosts: localhost
  gather_facts: false
  module_defaults:
    ferry.kube.k8s_cp: &target
      namespace: "{{ lookup('ansible.builtin.env', 'POD_NAMESPACE') }}"
      pod: app
    ferry.kube.k8s_exec: *target
  tasks:
    - name: Upload
      ferry.kube.k8s_cp:
        content: uploaded
        remote_path: /tmp/file

    - name: Download
      ferry.kube.k8s_cp:
        state: from_pod
        remote_path: /tmp/file
        local_path: /tmp/file

    - name: Run a command
      ferry.kube.k8s_exec:
        command: sh -c 'cat >/tmp/again; seq 20000'
        stdin_file: /tmp/file
        creates: /tmp/again

    - name: Drain the node
      ferry.kube.k8s_drain:
        name: "{{ lookup('ansible.builtin.env', 'NODE') }}"
        pod_selectors: ["slow={{ lookup('ansible.builtin.env', 'POD_NAMESPACE') }}"]
        delete_options:
          force: true

---
- name: Defaults written for kubernetes.core reach both collections
  hosts: localhost
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  module_defaults:
    group/kubernetes.core.k8s:
      kubeconfig: "{{ config }}"
      context: "{{ no_such_context | default(omit) }}"
      proxy_headers:
        no_such_header: "{{ no_such_value | default(omit) }}"
  tasks:
    - name: Use a module of kubernetes.core
      kubernetes.core.k8s_info:
        kind: Pod
        namespace: "{{ ns }}"
      register: pods

    - name: Copy a date, which YAML does not give as a string
      ferry.kube.k8s_cp:
        namespace: "{{ ns }}"
        pod: "{{ pods.resources[0].metadata.name }}"
        content: 2026-01-02
        remote_path: /tmp/ours

    - name: Run a command with defaults under the old module's name too
      module_defaults:
        kubernetes.core.k8s_exec:
          namespace: "{{ ns }}"
      ferry.kube.k8s_exec:
        pod: "{{ pod }}"
        command: cat /tmp/ours

    - name: Look at a node
      ferry.kube.k8s_drain:
        name: "{{ node }}"
        state: uncordon
      check_mode: true

    - name: Override the default on the task
      ferry.kube.k8s_drain:
        kubeconfig: /dev/null
        name: "{{ node }}"
        state: uncordon
      check_mode: true
      register: overridden
      failed_when: overridden.msg | default("") is not search("No configuration found")

    - name: Use kubernetes.core again
      kubernetes.core.k8s_info:
        kind: Pod
        namespace: "{{ ns }}"

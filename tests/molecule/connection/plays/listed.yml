---
- name: Use a host of the inventory
  hosts: odd.*
  gather_facts: false
  tasks:
    - name: Store text from the cluster
      ferry.kube.k8s_cp:
        content: "{{ workload }}, {{ composed }}"
        remote_path: /tmp/text

    - name: Close the connection
      ansible.builtin.meta: reset_connection

    # The executable is not sent, as that flag makes kubectl fail.
    - name: Forget delegate_to on another connection to a container
      ferry.kube.k8s_exec: { namespace: shop, pod: web, command: "true" }
      vars:
        ansible_connection: kubernetes.core.kubectl
        ansible_kubectl_extra_args: --no-such-flag
      register: refused
      ignore_errors: true

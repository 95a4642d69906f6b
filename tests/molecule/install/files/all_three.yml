---
- name: Use the three modules
  hosts: all
  connection: local
  gather_facts: false
  tasks:
    - name: Copy, in every fork at once
      ferry.kube.k8s_cp:
        namespace: "{{ k8s_namespace }}"
        pod: app
        content: "{{ way }}"
        remote_path: /tmp/{{ way }}-{{ inventory_hostname }}

    - name: Use the other two
      when: inventory_hostname == "a"
      block:
        - name: Run a command
          ferry.kube.k8s_exec:
            namespace: "{{ k8s_namespace }}"
            pod: app
            command: touch /tmp/{{ way }}-ran
            creates: /tmp/{{ way }}-ran

        - name: Drain this way's pod
          ferry.kube.k8s_drain:
            name: "{{ k8s_node }}"
            pod_selectors: ["{{ way }}={{ k8s_namespace }}"]
            delete_options:
              force: true
              terminate_grace_period: 0

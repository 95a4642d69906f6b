---
- name: Secrets are masked, and ordinary words are not
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferry.kube.k8s:
      namespace: "{{ ns }}"
      pod: app
  vars:
    words: "{{ settings['current-context'] }} {{ settings.users[0].name }} {{ settings.kind }} {{ server }}"
  tasks:
    - name: Print words from the kubeconfig
      ferry.kube.k8s_exec:
        kubeconfig: "{{ settings }}"
        command: echo {{ words }}
      register: ordinary

    - name: Print the token
      ferry.kube.k8s_exec:
        host: "{{ server }}"
        api_key: "{{ token }}"
        validate_certs: false
        command: cat /tmp/token
      register: masked

    - name: Fail at a proxy
      ferry.kube.k8s_exec:
        kubeconfig: "{{ settings }}"
        username: me
        password: "{{ password }}"
        proxy: http://me:{{ proxy_password }}@127.0.0.1:65536  # no such port, so it is not retried
        proxy_headers:
          basic_auth: me:{{ password }}
        command: "true"
      register: unreached
      ignore_errors: true

    - name: Check the results
      ansible.builtin.assert:
        that:
          - ordinary.stdout_lines == [words]
          - masked.stdout_lines == ["********"]
          - unreached is failed

---
- name: Keep a directory in step
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the web root like the site
      ferry.kube.k8s_cp:
        kubeconfig: "{{ config }}"
        namespace: "{{ ns }}"
        pod: "{{ pod }}"
        local_path: site/
        remote_path: /tmp/www
        mode: 0640 # noqa: yaml[octal-values] the number is what is tested
        delete: true
        exclude: [.git, "*.log"]

---
- name: Make the scenario's namespace and objects
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Choose a node that no other run cordons
      ansible.builtin.shell: |
        set -e
        {{ kubectl }} create namespace {{ ns }}
        {{ kubectl }} wait serviceaccount/default --for create --timeout 3m
        echo {{ workers[lookup('ansible.builtin.env', 'FERRY_TEST_NODE') | int] | default(undef('The tests need two nodes that take pods.')) }} >{{ work | quote }}/node
      vars:
        # The other run's cordon is a taint too.
        template: >-
          {% raw %}{{range .items}}{{.metadata.name}}{{range .spec.taints}}{{if ne .key "node.kubernetes.io/unschedulable"}}!{{end}}{{end}} {{end}}{% endraw %}
        workers: "{{ lookup('ansible.builtin.pipe', kubectl ~ ' get nodes --output go-template=' ~ template | quote).split() | reject('search', '!') }}"
      changed_when: true

    - name: Start the pods
      ansible.builtin.shell:
        cmd: "{{ kubectl }} apply --filename - && {{ kubectl }} wait pods --selector awaited --for condition=Ready --timeout 3m"
        stdin: "{{ lookup('ansible.builtin.template', scenario ~ '/objects.yml.j2') }}"
      changed_when: true

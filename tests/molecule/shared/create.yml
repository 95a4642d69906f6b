---
- name: Make the scenario's namespace and objects
  hosts: localhost
  gather_facts: false
  tasks:
    # Each of two runs side by side takes another node, so the other's cordon must not count as a taint.
    - name: Choose a node, and make the namespace
      ansible.builtin.shell: |
        set -eo pipefail
        {{ kubectl }} get nodes --output json | jq -er --argjson n "${FERRY_TEST_NODE:-0}" '
          [.items[] | select([.spec.taints[]?.key] - ["node.kubernetes.io/unschedulable"] == []) | .metadata.name][$n]
          // error("the tests need two nodes that take pods")' >{{ work | quote }}/node
        {{ kubectl }} create namespace {{ ns }}
        {{ kubectl }} wait serviceaccount/default --for create --timeout 3m
      args:
        executable: bash
      changed_when: true

    - name: Start the pods
      ansible.builtin.shell:
        cmd: |
          set -e
          {{ kubectl }} apply --filename -
          for pod in $({{ kubectl }} get pods --selector awaited --output name); do {{ kubectl }} wait "$pod" --for condition=Ready --timeout 3m; done
        stdin: "{{ lookup('ansible.builtin.template', scenario ~ '/objects.yml.j2') }}"
      changed_when: true

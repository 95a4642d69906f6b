---
- name: Prepare the secrets
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write them to files, and the token into the pod
      ansible.builtin.shell:
        chdir: "{{ work }}"
        executable: bash
        cmd: |
          set -eo pipefail
          echo '{"loaded": "text-b83d0"}' >loaded.json
          token=$({{ kubectl }} create token default)
          {{ kubectl }} exec app -- sh -c "echo $token >/tmp/token"
          {{ kubectl }} config view --raw --output json | jq --arg token "$token" \
            '{settings: ., server: .clusters[0].cluster.server, $token, password: "pass-7f3a9", proxy_password: "proxy-51c2e"}' >secrets.json
      changed_when: true

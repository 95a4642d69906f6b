---
config: "{{ lookup('ansible.builtin.env', 'FERRY_TEST_KUBECONFIG') or undef('These tests cordon nodes. Run them with make molecule.') }}"
direct_config: "{{ lookup('ansible.builtin.env', 'FERRY_TEST_DIRECT_KUBECONFIG') }}"
scenario: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}"
checkout: "{{ (scenario ~ '/../../..') | realpath }}"
work: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
installed: "{{ lookup('ansible.builtin.env', 'ANSIBLE_COLLECTIONS_PATH').split(':')[0] }}"
tools: "{{ checkout }}/tests/cluster/tools"

ns: ferry-test-{{ (work | hash)[:8] }}
node: "{{ lookup('ansible.builtin.file', work ~ '/node') }}"
# The cluster is set up and read with kubectl, never with the code under test.
# These settings of Go's runtime spare it two fifths of its processor time.
kubectl: env GOGC=off GOMEMLIMIT=256MiB GOMAXPROCS=1 kubectl --kubeconfig {{ direct_config | quote }} --namespace {{ ns }}
# A run of its own, for a test of what Ansible prints or of how it is started.
playbook: ansible-playbook --inventory {{ scenario | quote }}/../shared/inventory

# Parts of the objects in each scenario's objects.yml.j2.
idle: { name: main, image: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "3600"] }
pinned: "nodeName: {{ node }}, terminationGracePeriodSeconds: 1"

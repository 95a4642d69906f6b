---
# Run by "make demo", which passes its cluster in FERRY_TEST_KUBECONFIG.
- name: Copy to a pod, run a command in it, and drain it from its node
  hosts: localhost
  gather_facts: false
  vars:
    kubeconfig: "{{ lookup('ansible.builtin.env', 'FERRY_TEST_KUBECONFIG') or undef('Run this playbook with make demo') }}"
    kubectl: kubectl --kubeconfig {{ kubeconfig | quote }} --namespace default
    pod: ferry-demo
  module_defaults:
    group/ferry.kube.k8s:
      kubeconfig: "{{ kubeconfig }}"
  tasks:
    - name: Start a pod to play with
      ansible.builtin.shell: |
        {{ kubectl }} run {{ pod }} --image busybox -- sleep 600 >&2 &&
        {{ kubectl }} wait pod/{{ pod }} --for condition=Ready --timeout 3m >&2 &&
        {{ kubectl }} get pod/{{ pod }} --output 'jsonpath={.spec.nodeName}'
      register: node
      changed_when: true

    - name: Use the three modules
      block:
        - name: Copy a file into the pod
          ferry.kube.k8s_cp:
            namespace: default
            pod: "{{ pod }}"
            content: Hello from ferry.kube
            remote_path: /tmp/demo/greeting

        - name: Read it back
          ferry.kube.k8s_exec:
            namespace: default
            pod: "{{ pod }}"
            command: cat /tmp/demo/greeting
          register: greeting

        - name: Drain that pod, and no other, from its node
          ferry.kube.k8s_drain:
            name: "{{ node.stdout }}"
            pod_selectors: ["run={{ pod }}"]
            delete_options:
              force: true
              terminate_grace_period: 1
          register: drained

        - name: Show what happened
          ansible.builtin.debug:
            msg: ["{{ greeting.stdout }}", "{{ drained.result }}"]

      always:
        - name: Return the node to service
          ferry.kube.k8s_drain:
            name: "{{ node.stdout }}"
            state: uncordon

        - name: Remove the pod if it is still there
          ansible.builtin.command: "{{ kubectl }} delete pod/{{ pod }} --ignore-not-found --now"
          register: removed
          changed_when: removed.stdout != ""

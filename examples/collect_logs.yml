---
# Fetches a folder from every replica of a workload into logs/<pod>/:
#
#   ansible-playbook collect_logs.yml -e 'k8s_namespace=shop workload=deploy/web remote_logs=/var/log/nginx'
#
# A second run fetches only the files that differ. A pod that fails does not stop the others.
- name: Collect logs
  hosts: localhost
  gather_facts: false
  vars:
    k8s_namespace: default
    workload: deploy/web
    remote_logs: /var/log
    local_logs: logs
  tasks:
    - name: Fetch the folder from every pod
      ferry.kube.k8s_cp:
        namespace: "{{ k8s_namespace }}"
        pod: "{{ workload }}"
        all_pods: true
        state: from_pod
        remote_path: "{{ remote_logs }}"
        contents_only: true
        local_path: "{{ local_logs | expanduser | realpath }}" # a relative one would be in the playbook's folder
        exclude: ["*.gz"]
      register: fetched

    - name: Say what came
      ansible.builtin.debug:
        msg: "{{ item.files }} files, {{ item.bytes | human_readable }}"
      loop: "{{ fetched.pods }}"
      loop_control:
        label: "{{ item.pod }}"

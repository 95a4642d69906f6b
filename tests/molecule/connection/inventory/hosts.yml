---
pods:
  vars:
    ansible_kubectl_namespace: "{{ ns }}"
    ansible_python_interpreter: /usr/bin/python3
    ansible_remote_tmp: /tmp
    ansible_async_dir: /tmp/async
  hosts:
    ours:
      ansible_connection: ferry.kube.kubectl
    theirs:
      ansible_connection: kubernetes.core.kubectl

---
major_changes:
  - The connection plugin ``ferry.kube.kubectl`` makes a pod an Ansible host. It takes the variables of
    ``kubernetes.core.kubectl``, needs no kubectl, and keeps one stream open between tasks.
  - The inventory plugin ``ferry.kube.inventory`` makes hosts of a cluster's pods and nodes.
minor_changes:
  - k8s_cp, k8s_drain, k8s_exec - on a host with the connection ``ferry.kube.kubectl``, the module runs on the
    controller. Without ``pod``, ``k8s_cp`` and ``k8s_exec`` mean that host's pod.
  - k8s_cp, k8s_drain, k8s_exec - a task warns if it runs inside a container over another connection, where it leaves
    the module's executable.

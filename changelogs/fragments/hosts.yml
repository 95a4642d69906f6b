---
major_changes:
  - The connection plugin ``ferry.kube.kubectl`` makes a pod an Ansible host. It takes the variables of
    ``kubernetes.core.kubectl``, needs no kubectl, and keeps one stream open between tasks. For such a host, this
    collection's modules run on the controller. Without ``pod``, ``k8s_cp`` and ``k8s_exec`` mean that host's pod.
  - The inventory plugin ``ferry.kube.inventory`` makes hosts of a cluster's pods and nodes.

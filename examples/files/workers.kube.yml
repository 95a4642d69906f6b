---
# The inventory of upgrade_zones.yml: the worker nodes in the cluster of your kubeconfig.
plugin: ferry.kube.inventory
nodes:
  label_selectors: [pool=workers]

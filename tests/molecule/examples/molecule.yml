---
# The playbooks in examples/, started as their comments say. This scenario drains both nodes.
ansible:
  env:
    KUBECONFIG: ${FERRY_TEST_KUBECONFIG}

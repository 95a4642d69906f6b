---
# Pods as hosts: one ordinary role through our connection plugin and through kubernetes.core's, and then the rest.
ansible:
  cfg:
    connection:
      pipelining: false
  env:
    KUBECONFIG: ${FERRY_TEST_KUBECONFIG}
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../shared/inventory
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
scenario:
  test_sequence: [create, converge, side_effect, verify, destroy]

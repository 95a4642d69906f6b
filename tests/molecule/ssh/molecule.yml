---
# A managed host behind a real sshd, whose /tmp is noexec. files/host.sh describes it.
ansible:
  cfg:
    defaults:
      log_path: ${MOLECULE_EPHEMERAL_DIRECTORY}/ansible.log
    ssh_connection:
      control_path_dir: ${MOLECULE_EPHEMERAL_DIRECTORY}
      control_path: "%(directory)s/%%r"
      transfer_method: sftp # the host counts what arrives that way
  env:
    FERRY_LOG_FILE: ${MOLECULE_EPHEMERAL_DIRECTORY}/controller.log
    FERRY_LOG_LEVEL: trace
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../shared/inventory
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
scenario:
  test_sequence: [create, prepare, converge, idempotence, side_effect, verify, cleanup, destroy]

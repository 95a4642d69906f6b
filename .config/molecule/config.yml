---
# What the scenarios in tests/molecule share.
prerun: false # tests/cluster/with has installed the archive
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      internal_poll_interval: 0.005 # the default keeps a twentieth of a core busy while a task waits
      local_tmp: ${MOLECULE_EPHEMERAL_DIRECTORY}/tmp
      remote_tmp: ${MOLECULE_EPHEMERAL_DIRECTORY}/tmp
      async_dir: ${MOLECULE_EPHEMERAL_DIRECTORY}/async
    connection:
      pipelining: true
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../shared/inventory
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
scenario:
  test_sequence: [create, prepare, converge, idempotence, side_effect, verify, destroy]

---
# The modules among Ansible's own features: look-ups, vaults, defaults, check and diff mode, task keywords.
ansible:
  cfg:
    defaults:
      vault_password_file: ${MOLECULE_SCENARIO_DIRECTORY}/vault_password
  env:
    HOME: ${MOLECULE_EPHEMERAL_DIRECTORY}

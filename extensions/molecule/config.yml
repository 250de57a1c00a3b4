---
# What every scenario starts from. A scenario lists its hosts as platforms; tests/lab/hosts/__init__.py has an example.
prerun: false

dependency:
  enabled: false

driver:
  name: default
  ssh_connection_options:
    - -F ${MOLECULE_EPHEMERAL_DIRECTORY}/ssh_config

ansible:
  cfg:
    ssh_connection:
      pipelining: true
  playbooks:
    create: ../lab/create.yml
    destroy: ../lab/destroy.yml

verifier:
  name: testinfra

scenario:
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
  test_sequence: [destroy, create, converge, verify, destroy]

---
requires_ansible: ">=2.16.0"
action_groups:
  # Each takes `timeout` and `fail_on_findings`.
  checks:
    - artifact_check
    - node_wait
    - token_check
    - version_check
  # Each also takes `kubeconfig`, `context`, `kubectl` and `admin_conf`.
  cluster:
    - node_wait
    - token_check
    - version_check

---
# `make molecule-remove` runs it. Kubespray builds three control planes for it, and it leaves two.
platforms:
  - {name: cp1, groups: [kube_control_plane]}
  - {name: replaced, groups: [kube_node]}

ansible:
  env:
    SCALEGUARD_LAB: local-proxy
  playbooks:
    create: create.yml

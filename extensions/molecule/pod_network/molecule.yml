---
platforms:
  - {name: cp1, groups: [kube_control_plane]}
  - {name: net-no-ping, groups: [kube_node]}
  - {name: net-port, groups: [kube_node]}
  - {name: net-inward, groups: [kube_node]}
  - {name: net-forward, groups: [kube_node]}
  - {name: net-mtu, groups: [kube_node]}
  - {name: net-dns, groups: [kube_node]}
  - {name: net-cni, groups: [kube_node]}

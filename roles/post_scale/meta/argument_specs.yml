---
argument_specs:
  main:
    short_description: Wait until new nodes work, or say where each one stopped and why
    version_added: 1.0.0
    description:
      - Waits until each expected node is registered, is Ready and runs its DaemonSets, then compares it with the
        inventory and has the API server reach its kubelet.
      - The expected nodes are the C(kube_node) hosts inside C(--limit); with no limit, all of them.
        For nodes that are in no inventory, set O(scaleguard_node_selector).
      - Hosts are contacted only to explain a failure.
      - For hosts of an inventory, run it in a play on C(all) with the C(linear) strategy, after the join and not beside
        it.
    author: The scaleguard.kube contributors (!UNKNOWN)
    options:
      scaleguard_ready_timeout:
        description: How long to wait for all nodes together, such as V(90), V(90s) or V(5m).
        type: str
        default: 5m
      scaleguard_settle_time:
        description: How long a node must have been Ready, and each container of its DaemonSet pods running.
        type: str
        default: 5s
      scaleguard_node_selector:
        description:
          - A label selector, such as V(pool=gpu), for nodes that are in no inventory. Each match is checked, unless it
            is being deleted.
          - Set it with O(scaleguard_node_count), in place of C(--limit). The playbook C(scale) ignores both.
        type: str
      scaleguard_node_count:
        description: How many nodes must match O(scaleguard_node_selector), at least.
        type: raw
      scaleguard_smoke_image:
        description:
          - The image of the test pods, such as busybox. V(auto) takes one that the node has, and V(none) starts no pod.
          - The playbook C(scale), and a node in quarantine, have V(auto) by default.
          - The pods are removed afterwards, and are not created in check mode.
        type: str
      scaleguard_quarantine:
        description:
          - In the playbook C(scale), a new node registers with the taint C(scaleguard.kube/unproven:NoSchedule).
          - This role removes that taint from each node that has passed.
        type: bool
        default: false
        version_added: 1.1.0
      scaleguard_kubespray_dir:
        description:
          - The kubespray checkout. A relative path starts at the working directory.
          - By default the first that is one of C(roles_path), the working directory and the installed collection; else none (plain kubeadm).
        type: str
      scaleguard_probe_timeout:
        description: How long one probe, API request or SSH connection may take.
        type: str
        default: 10s
      scaleguard_kubeconfig:
        description:
          - A kubeconfig on the controller, which needs the Python package C(kubernetes) there.
          - Without it, the cluster is read with kubectl on a host of C(kube_control_plane).
        type: str
      scaleguard_context:
        description: The context of O(scaleguard_kubeconfig), if not its current one.
        type: str
      scaleguard_extra_findings:
        description:
          - A list of your own findings, for the same report and gate. Each has C(check), C(status) and C(message).
        type: raw
        default: []
      scaleguard_skip:
        description: A list of check ids or globs, such as V(host.*), to leave out. They show as V(skip) in the report.
        type: raw
        default: []
      scaleguard_warn_only:
        description: A list of check ids or globs that never block, even with O(scaleguard_strict).
        type: raw
        default: []
      scaleguard_strict:
        description: Whether warnings block too.
        type: bool
        default: false
      scaleguard_on_failure:
        description:
          - With V(drop_hosts), later plays go on with the hosts that passed, and the exit code is still not zero.
          - A finding about the cluster stops every host.
        type: str
        choices: [stop, drop_hosts]
        default: stop
      scaleguard_report_dir:
        description:
          - The directory on the controller for the reports, which are named after the role and end in C(.json), C(.xml)
            (JUnit) and C(.md).
        type: str
    seealso:
      - module: scaleguard.kube.node_wait
        description: Only the wait for Ready nodes, as one task.
    examples: |
      # The playbook of the same name needs no play of yours:
      #   ansible-playbook -i inventory/prod/inventory.ini -b scaleguard.kube.post_scale --limit worker6

      - name: Wait for a pool that is in no inventory
        hosts: localhost
        gather_facts: false
        tags: always
        roles:
          - role: scaleguard.kube.post_scale
            vars:
              scaleguard_kubeconfig: ~/.kube/prod
              scaleguard_node_selector: pool=gpu
              scaleguard_node_count: 6

---
argument_specs:
  main:
    short_description: Say whether removing nodes would work and what would be lost, and change nothing
    version_added: 1.1.0
    description:
      - Judges kubespray's C(remove-node.yml) for all the hosts in C(node) together. It does not even cordon a node.
      - C(node) is given as for that playbook, with C(-e) or among the variables of the play.
      - Kubespray's own C(reset_nodes), C(allow_ungraceful_removal), C(drain_timeout) and C(drain_grace_period) are
        read with the values that it will see.
      - Run it in a play on C(all) with the C(linear) strategy.
    author: The scaleguard.kube contributors (!UNKNOWN)
    options:
      scaleguard_kubespray_dir:
        description:
          - The kubespray checkout. A relative path starts at the working directory.
          - By default the first that is one of C(roles_path), the working directory and the installed collection; else none (plain kubeadm).
        type: str
      scaleguard_probe_timeout:
        description: How long one probe, API request or SSH connection may take.
        type: str
        default: 10s
      scaleguard_ready_timeout:
        description:
          - How long to wait for all nodes together, such as V(90), V(90s) or V(5m).
          - The playbook C(remove_node) waits that long for the workloads of the removed nodes.
        type: str
        default: 5m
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
    examples: |
      # The playbook of the same name needs no play of yours:
      #   ansible-playbook -i inventory/prod/inventory.ini -b scaleguard.kube.pre_remove -e node=worker3,worker4

      - name: Stop unless the hosts can be removed
        hosts: all
        gather_facts: false
        become: true
        tags: always
        roles:
          - role: scaleguard.kube.pre_remove
            vars:
              scaleguard_report_dir: reports

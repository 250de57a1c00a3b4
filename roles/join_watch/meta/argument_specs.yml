---
argument_specs:
  main:
    short_description: Notice nodes that fail to join, and tell Prometheus
    version_added: 1.0.0
    description:
      - Makes one read-only pass over the nodes that are expected, and is meant to be run on a schedule.
      - Expected are the inventory's C(kube_node) and C(kube_control_plane) hosts, whatever the C(--limit), and the
        machines of Karpenter, Cluster API and EKS Anywhere.
      - No worker is contacted. With O(scaleguard_kubeconfig) no host is, and no inventory is needed.
      - The role's C(files) directory has the alert rules, the RBAC and a systemd service with its timer.
    author: The scaleguard.kube contributors (!UNKNOWN)
    options:
      scaleguard_join_grace:
        description:
          - How long a machine may take to join, or a controller to notice a change, such as V(90), V(90s) or V(5m).
          - An inventory host has no age, and is reported at once.
        type: str
        default: 5m
      scaleguard_metrics_file:
        description: The file on the controller to write for node-exporter's textfile collector. Name it C(*.prom).
        type: str
      scaleguard_prometheus_url:
        description:
          - The Prometheus whose alert rules are audited, as C(http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]).
          - Needs the Python package C(promql-parser) on the controller.
        type: str
      scaleguard_kubeconfig:
        description:
          - A kubeconfig on the controller, which needs the Python package C(kubernetes) there.
          - Without it, the cluster is read with kubectl on a host of C(kube_control_plane).
        type: str
      scaleguard_context:
        description: The context of O(scaleguard_kubeconfig), if not its current one.
        type: str
      scaleguard_kubespray_dir:
        description:
          - The kubespray checkout. A relative path starts at the working directory.
          - By default the first that is one of C(roles_path), the working directory and the installed collection; else none (plain kubeadm).
        type: str
      scaleguard_probe_timeout:
        description: How long one probe, API request or SSH connection may take.
        type: str
        default: 10s
      scaleguard_extra_findings:
        description:
          - A list of your own findings, for the same report and gate. Each has C(check), C(status) and C(message).
        type: raw
        default: []
      scaleguard_skip:
        description:
          - A list of check ids or globs, such as V(host.*), to leave out. They show as V(skip) in the report.
          - They raise no alert.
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
      scaleguard_report_dir:
        description:
          - The directory on the controller for the reports, which are named after the role and end in C(.json), C(.xml)
            (JUnit) and C(.md).
        type: str
    examples: |
      # The playbook of the same name needs no play of yours:
      #   ansible-playbook scaleguard.kube.join_watch -e scaleguard_kubeconfig=~/.kube/prod

      - name: Make one pass, and write its metrics
        hosts: localhost
        gather_facts: false
        tags: always
        roles:
          - role: scaleguard.kube.join_watch
            vars:
              scaleguard_kubeconfig: ~/.kube/prod
              scaleguard_metrics_file: /var/lib/prometheus/node-exporter/prod.prom

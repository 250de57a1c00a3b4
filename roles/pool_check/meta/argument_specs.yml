---
argument_specs:
  main:
    short_description: Check a node-pool change before the provider rejects or ignores it
    version_added: 1.0.0
    description:
      - Judges a planned change for gridscale, AKS, or EKS Anywhere on bare metal, from files on the controller.
      - It needs no inventory and no cloud login, and applies nothing.
    author: The scaleguard.kube contributors (!UNKNOWN)
    options:
      scaleguard_pool_change:
        description:
          - The planned change, which must be given. A relative path starts at the working directory.
          - For gridscale, the output of C(terraform show -json PLAN). For AKS, the output of
            C(az deployment group what-if --no-pretty-print), an ARM template or a request body. For EKS Anywhere, the cluster's YAML.
        type: str
      scaleguard_pool_current:
        description: For an AKS template or request body, today's cluster, as C(az aks show) or the REST API gives it.
        type: str
      scaleguard_pool_parameters:
        description: For an AKS template, the deployment's parameters file, as JSON.
        type: str
        version_added: 1.1.0
      scaleguard_hardware_csv:
        description: For EKS Anywhere, the C(hardware.csv) that comes with the change.
        type: str
      scaleguard_kubeconfig:
        description:
          - A kubeconfig on the controller, which needs the Python package C(kubernetes) there.
          - Without it, the cluster is read with kubectl on a host of C(kube_control_plane).
          - The cluster is the management cluster of EKS Anywhere. For other providers none is read.
        type: str
      scaleguard_context:
        description: The context of O(scaleguard_kubeconfig), if not its current one.
        type: str
      scaleguard_probe_timeout:
        description: How long one probe, API request or SSH connection may take.
        type: str
        default: 10s
      scaleguard_kubespray_dir:
        description:
          - The kubespray checkout. A relative path starts at the working directory.
          - By default the first that is one of C(roles_path), the working directory and the installed collection; else none (plain kubeadm).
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
      scaleguard_report_dir:
        description:
          - The directory on the controller for the reports, which are named after the role and end in C(.json), C(.xml)
            (JUnit) and C(.md).
        type: str
    examples: |
      # The playbook of the same name needs no play of yours:
      #   ansible-playbook scaleguard.kube.pool_check -e scaleguard_pool_change=plan.json

      - name: Stop unless AKS will take the template
        hosts: localhost
        gather_facts: false
        tags: always
        roles:
          - role: scaleguard.kube.pool_check
            vars:
              scaleguard_pool_change: main.json
              scaleguard_pool_current: today.json

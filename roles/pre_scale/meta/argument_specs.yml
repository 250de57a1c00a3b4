---
argument_specs:
  main:
    short_description: Say in seconds whether adding nodes would work, and change nothing
    version_added: 1.0.0
    description:
      - Works out what kubespray's C(scale.yml), or a plain C(kubeadm join), will need on each new host, and tries it.
      - New hosts are the C(kube_node) hosts inside C(--limit); with no limit, those that have no Node.
      - Kubespray's own variables, such as C(kube_version) and C(kubeadm_token), are read from the inventory.
      # These two are no options, as Ansible would template them before kubespray's variables and the facts are known.
      # docs/variables.md takes a paragraph that starts with a variable as that variable's meaning.
      - C(scaleguard_files) lists more files to try from each new host. Each is a URL, or has C(url) and C(checksum).
        It may use kubespray's variables and the host's facts.
      - C(scaleguard_images) lists more images to try from each new host. It may use kubespray's variables and the
        host's facts.
      - Run it in a play on C(all) with the C(linear) strategy. A play on C(kube_node) is skipped, and so passes, when
        the limit holds no worker.
    author: The scaleguard.kube contributors (!UNKNOWN)
    options:
      scaleguard_kubespray_dir:
        description:
          - The kubespray checkout. A relative path starts at the working directory.
          - By default the first that is one of C(roles_path), the working directory and the installed collection; else none (plain kubeadm).
        type: str
      scaleguard_as_new:
        description:
          - Whether to judge the workers in the limit that have joined as if a host like them were added now. What they
            have cached does not count, and what holds only for a blank host is skipped. The playbook C(scale) refuses it.
        type: bool
        default: false
        version_added: 1.1.0
      scaleguard_metrics_file:
        description:
          - The file on the controller to write for node-exporter's textfile collector. Name it C(*.prom).
          - It is written only with O(scaleguard_as_new).
        type: str
        version_added: 1.1.0
      scaleguard_verify_checksums:
        description: Whether to stream each distinct file once, and compare its checksum.
        type: bool
        default: false
      scaleguard_canary_token:
        description:
          - Whether, with no C(kubeadm_token), to create a token that lives for 10 minutes, log in with it from each new
            host, and delete it. It is not created in check mode.
        type: bool
        default: false
      scaleguard_token_min_lifetime:
        description:
          - How long C(kubeadm_token) and the cluster's certificates must still live, such as V(90), V(90s) or V(30m).
        type: str
        default: 30m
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
      - module: scaleguard.kube.artifact_check
        description: Only the checks of files and images, as one task.
      - module: scaleguard.kube.token_check
        description: Only the checks of the token, as one task.
      - module: scaleguard.kube.version_check
        description: Only the checks of versions, as one task.
    examples: |
      # The playbook of the same name needs no play of yours:
      #   ansible-playbook -i inventory/prod/inventory.ini -b scaleguard.kube.pre_scale --limit worker6

      - name: Stop unless the new hosts can join
        hosts: all
        gather_facts: false
        become: true
        tags: always
        roles:
          - role: scaleguard.kube.pre_scale
            vars:
              scaleguard_report_dir: reports
              scaleguard_warn_only: [host.packages]

---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release, with the playbooks pre_scale, post_scale,
        scale, join_watch and pool_check.
    release_date: '2026-12-25'
  1.1.0:
    changes:
      bugfixes:
        - A ``kube_override_hostname`` that rests on facts no longer ends the run,
          nor does an inventory with only the old group names.
        - A ``when`` on a role or playbook that is false for the play's first host
          no longer leaves out the checks for all hosts.
        - A broken connection variable of the play's first host no longer ends ``scale``
          without a report.
        - A canary token or smoke Job that was created although the request failed
          is used and removed. The removal of the canary token is also tried at an
          API server that was away earlier in the run.
        - A full disk leaves none of the three report files, where it could leave
          some.
        - A garbled answer from a host, or a call whose process is killed, makes ``host.access``
          ``unknown`` for that host. The first ended the run without a report, and
          the second was reported as a timeout.
        - A host could be judged with another host's value where a template had nested
          literals, a template inside a lookup, an include or an import.
        - A host or node whose name has the form of a bootstrap token, such as ``worker.internalcluster1``,
          is recognised and shown by its whole name.
        - A kubeconfig's ``token`` and ``tokenFile`` are trimmed, and the login of
          its ``proxy-url`` is sent to the proxy.
        - A reply or watch of the API server that trickles or has no end is given
          up, and a reply that breaks off has the cause ``unreachable`` in place of
          ``not_an_api``.
        - A run no longer hangs while it removes Ansible's temporary directory from
          a host that was lost in mid-call.
        - After Ctrl-C, the run's processes and their ``ssh`` end within seconds,
          and remove their temporary files.
        - All playbooks - a module's finding in ``scaleguard_extra_findings`` counts
          against its host, and not against all.
        - All playbooks - the Markdown report shows one cause once.
        - All playbooks - the recap marks the hosts that did not pass as failed, and
          not the first of the play.
        - All playbooks - where ``admin.conf`` leads to a dead API server, the cluster
          is read at the control-plane host's own. A read that stalls is repeated
          once.
        - An error outside any check gives a report with the finding ``run.completed``.
        - An exec plugin that is missing, fails or hangs is ``bad_kubeconfig``, with
          its name and exit code. The run went on without a login before, and advised
          more rights.
        - An inventory directory whose ``.ini`` file Ansible passes over is named
          as the cause of an empty inventory.
        - Files on hosts and replies of Prometheus are refused above 64 MiB.
        - SIGTERM to ``ansible-playbook`` alone also ends the processes that a stage
          has started.
        - The cluster can be read through a control-plane host whose ``TMPDIR`` is
          too long for the path of a socket.
        - The collection runs from a directory that has neither ``galaxy.yml`` nor
          ``MANIFEST.json``.
        - The kubectl of a Flatcar control plane is found where the inventory leaves
          ``bin_dir`` alone.
        - The stages work under Mitogen, and run once under the strategies ``free``
          and ``host_pinned``.
        - artifact.image - CRI-O's insecure list applies by the image's registry,
          and CRI-O and containerd's transfer service take no 32-bit build. A runtime's
          ``SSL_CERT_DIR`` and the kubelet's ``/.docker/config.json`` count.
        - artifact.image - a CA that is a link in ``/etc/ssl/certs`` is trusted, and
          TLS works with Flatcar's PyPy.
        - 'artifact.image - a DaemonSet''s ``imagePullPolicy: Always`` counts, and
          an image that kubespray copies to the host needs no registry there.'
        - artifact.image - a ``config_path`` list that containerd 2.1 does not read,
          and ``crio_insecure_registries`` from CRI-O 1.35, no longer pass.
        - artifact.image - a host's own containerd is read as its version reads it,
          with ``registry.auths``, imports, tables that it ignores, and settings that
          it refuses beside ``config_path``.
        - artifact.image - an image's variant and its manifest's ``Content-Type``
          count as they do for containerd.
        - artifact.image - logins are chosen, and tokens asked for, as each version
          of containerd, nerdctl, CRI-O and the kubelet does.
        - artifact.image - where a registry counts pulls, only one host reads each
          manifest, and too few pulls for the scale-out are a warning.
        - artifact_check - its fixes name its own options, and no longer variables
          that it does not read.
        - cluster.settings - the cgroup driver of an installed containerd is that
          of its default runtime.
        - join_watch - an object of an unexpected shape makes only the checks of its
          kind ``unknown``.
        - pool_check - a deeply nested file, or a pipe that does not end, is refused
          with a clear error.
        - pool_check - a plan of gridscale's provider 1.x no longer warns ``old_provider``,
          and is verified by the count of all workers.
        - post_scale - ``node.smoke`` names a pod address of another network, with
          the cause ``other_cni``.
        - post_scale - a DaemonSet is awaited by the tolerations that Kubernetes really
          adds, and the start-up taints of cluster-autoscaler are known.
        - post_scale - a host that trusts an earlier certificate of the cluster's
          renewed CA was said to be of another cluster.
        - post_scale - a kubelet that keeps exiting is no longer blamed on the missing
          CNI configuration.
        - post_scale - a network policy that stops the smoke pod is named, and no
          longer taken for a broken node. Ctrl-C removes the pods.
        - post_scale - cluster DNS is tried also where its Service lacks the label
          ``k8s-app=kube-dns``.
        - post_scale - for a host with no kubelet it names what stops ``scale.yml``
          before that is installed.
        - post_scale - it quotes no event of an earlier Node of the same name.
        - post_scale - the commands in a fix have the node's name.
        - pre_scale - ``-e scaleguard_images=[]`` and an empty ``nvidia_gpu_nodes``
          were refused.
        - pre_scale - ``artifact.cache`` fails if the controller's runtime does not
          answer even root.
        - pre_scale - ``cluster.capacity`` counts only the Calico pools that select
          a host, and ``host.storage`` knows ``imagefs.inodesFree``.
        - pre_scale - ``cluster.capacity`` does not count a Calico pool with a ``namespaceSelector``
          as room for all pods.
        - pre_scale - ``cluster.capacity`` needs a Calico pool of each address family
          that the CNI file asks for, and counts no others.
        - pre_scale - ``cluster.health`` looks for ``kubeadm`` on the first control
          plane in the new host's ``bin_dir``, where kubespray runs it.
        - pre_scale - ``cluster.health`` warns with ``dns_down`` if no pod of cluster
          DNS is Ready.
        - pre_scale - ``host.leftovers`` fails on a CNI file that sorts before the
          cluster's own, and knows the devices of another pod network.
        - pre_scale - ``host.packages`` drops the proxy of ``dnf.conf`` as kubespray
          does, and reads the overrides of dnf5.
        - pre_scale - ``host.packages`` knows all the packages that kubespray 2.25
          and 2.26 install.
        - pre_scale - ``host.packages`` reads the drop-ins and variables of dnf5.
        - pre_scale - ``host.runtime`` fails on a snapshotter for which containerd
          2.1 cannot unpack images, and post_scale names that cause.
        - pre_scale - ``host.runtime`` names a missing ``overlay`` module also for
          Docker and for a runtime that the host brings.
        - pre_scale - ``host.sysctl`` judges what the host has in ``sysctl_file_path``,
          and ``host.leftovers`` a drop-in that replaces the command of a unit.
        - pre_scale - ``host.system`` accepts a module that only ``/sys/module`` shows,
          and asks for none of kube-proxy's where kubespray loads none.
        - pre_scale - ``host.system`` fails where modprobe refuses ``br_netfilter``.
          ``cluster.settings`` no longer takes kubeadm's default for the cgroup driver.
        - pre_scale - ``jinja2_native`` gives one finding of ``kubespray.toolchain``,
          in place of wrong ones of ``version.pin``.
        - pre_scale - ``network.discovery`` fails on 401 with discovery by file too.
          For 403 its fix names ``remove_anonymous_access``.
        - pre_scale - ``network.kubelet`` tries the port from every control-plane
          host, and names ``ip`` where the default route may have chosen the wrong
          address.
        - pre_scale - ``node_taints`` as a text fails on the releases of kubespray
          that stop at it.
        - pre_scale - a control plane outside the limit gets the paths from ``group_vars/k8s_cluster``,
          also where the inventory does not declare that group.
        - pre_scale - a fix gives a version as this kubespray spells it, and never
          offers a subnet of the other address family.
        - pre_scale - a name that does not resolve only warns where kubespray adds
          ``nameservers``, as does a RHEL host that it will register.
        - pre_scale - a reinstalled host whose old Node still exists is judged as
          a new host, with or without ``--limit``. ``host.identity`` gives the commands,
          and fails if that Node is cordoned.
        - pre_scale - a runtime pinned to ``latest`` gave a false ``version.drift``
          warning.
        - pre_scale - an API port that is closed at every control plane is shown as
          one fault.
        - pre_scale - for a switch that kubespray tests without ``| bool``, such as
          ``ignore_assert_errors`` or ``enable_nodelocaldns``, the text ``false``
          counts as true, as it does there.
        - pre_scale - in a slice of an AWX job, the checks that compare hosts passed
          although the hosts of the other slices are not in the inventory. They are
          now skipped with the cause ``sliced``, and ``inventory.scope`` warns.
        - pre_scale - it fails on a become user that is not root, on a host without
          ``/dev/kmsg``, and on a containerd that stays and serves no CRI.
        - pre_scale - it honours ``--tags``, ``--skip-tags``, ``additional_no_proxy_list``,
          ``kubeadm_join_phases_skip`` and ``-e maximal_ansible_version``.
        - pre_scale - on ansible-core 2.19, the rehearsal reports a ``delegate_to``
          that is not set, also in a task that is skipped.
        - pre_scale - skipping ``inventory.scope`` or ``inventory.operation`` no longer
          lets a host pass that was not checked.
        - pre_scale - the ``vars`` and ``vars_files`` of a wrapper playbook are seen.
        - pre_scale - the images of a DaemonSet that only a start-up taint holds back
          are tried.
        - pre_scale - two tokens with the same id, as after a typing error in the
          secret, both got the verdict of the first.
        - pre_scale - variables may use all the facts that kubespray gathers, such
          as ``ansible_env``, and host names are those after kubespray's renaming.
        - pre_scale - with no limit, a joined worker without ``kubeadm_token`` caused
          a canary token that nothing used.
        - pre_scale - without kubespray, the images of DaemonSets that select an architecture
          were not tried.
        - scale - in a slice of an AWX job, it stops before ``scale.yml`` if the cluster
          has a Node that the slice lacks.
        - scale - without ``--limit``, a reinstalled host whose old Node still exists
          is verified as a new one.
      major_changes:
        - pre_remove - the new playbook and role say whether kubespray's ``remove-node.yml``
          would work for the hosts in ``node``, and what would be lost. The checks
          are ``remove.scope``, ``remove.access``, ``remove.drain``, ``remove.capacity``,
          ``remove.data``, ``remove.quorum`` and ``kubespray.rehearsal``. It changes
          nothing.
        - pre_scale - with ``scaleguard_as_new`` it judges workers that have joined
          as if a host like them were added now. With ``scaleguard_metrics_file``
          it writes its verdict and time, for the new alerts ``AsNewFailed``, ``AsNewStale``
          and ``AsNewSilent``. A systemd service and timer run it every night.
        - pre_scale, scale - the new check ``kubespray.rehearsal`` follows your own
          ``scale.yml`` with each new host's variables and facts, and names each task
          that is certain to fail, with its file and line. It runs nothing.
        - remove_node - the new playbook runs ``pre_remove``, then ``remove-node.yml``,
          and then ``remove.gone``, which waits until the node has left nothing behind
          and its workloads are Ready again.
      minor_changes:
        - A variable, file or option that cannot be used gives the finding ``run.input``
          in a report, and the checks that do not need it still run.
        - All playbooks - the summary has Ansible's colours, and a stage that waits
          for more than 5 s says for what.
        - Each stage first tries the private parts of Ansible that it uses, and fails
          with ``run.ansible`` if one has changed.
        - The action groups ``scaleguard.kube.checks`` and ``scaleguard.kube.cluster``
          can be used in ``module_defaults``.
        - The manual is ordered by task. ``docs/awx.md`` is now ``docs/ci.md``, and
          ``docs/faults.md`` is ``docs/limits.md``. The README lists all pages.
        - The playbooks run fewer tasks for each host, and read the fact cache of
          thousands of hosts in little memory.
        - The private modules are now ``stage`` and ``keep_facts``. The four public
          modules are unchanged.
        - The roles join_watch and pool_check document all the variables that they
          read.
        - '``scaleguard_skip`` and ``scaleguard_warn_only`` take ``CHECK:SUBJECT``,
          such as ``artifact.image:node-exporter``, to accept one finding and not
          the whole check. Both parts take globs. An entry that matches no finding
          is a warning that never blocks.'
        - artifact_check - add the options ``registry_mirrors``, ``plain_http`` and
          ``registry_auth``, for a host that has no runtime yet.
        - join_watch - each shipped alert has a ``runbook_url``.
        - join_watch - the new check ``join.quarantine`` and the alert ``JoinQuarantined``
          report a Node that keeps the taint ``scaleguard.kube/unproven``.
        - join_watch - the shipped service reads the inventory ``/etc/scaleguard/inventory/inventory.ini``,
          or the one that ``INVENTORY`` in ``/etc/default/scaleguard`` names, and
          fails if it cannot. The timer makes its first pass at once.
        - pool_check - in an ARM template, plain ``parameters()`` and ``variables()``
          are resolved, and comments are allowed. The new ``scaleguard_pool_parameters``
          names the deployment's parameters file.
        - pool_check - the change may be the output of ``az deployment group what-if
          --no-pretty-print``, which needs no ``scaleguard_pool_current``.
        - post_scale - ``scaleguard_smoke_image`` takes ``auto`` and ``none``.
        - post_scale - it names a refused kubelet option, too large a reservation,
          a refused runtime configuration, the snapshotter, localhost and the path
          MTU.
        - post_scale - the new check ``node.network`` has pods on the node and on
          old nodes call each other, a Service and DNS, with packets of the full size.
          With a kubeconfig it needs more rights, and warns without them.
        - post_scale - without ``scaleguard_smoke_image``, ``node.smoke`` is ``skip``
          also where an old pod runs on the node, and the summary says that pods were
          not tried. It passed before.
        - pre_scale - ``artifact.cache`` needs a container runtime on the controller,
          where ``download_localhost`` pulls an image.
        - pre_scale - ``cluster.settings`` compares Cilium's identity mode, and needs
          the ConfigMap ``kube-proxy`` where scale.yml reads it.
        - pre_scale - ``host.dns`` needs ``localhost`` for the local API proxy, ``version.platform``
          the cgroup controllers, and ``host.ports`` names the unit.
        - pre_scale - ``host.packages`` asks apt or dnf for each missing package,
          and tries the repositories and keys that kubespray adds.
        - pre_scale - ``host.sysctl`` and ``host.system`` also judge the settings
          and modules that kubespray's own tasks ask for.
        - pre_scale - ``inventory.address`` judges ``ip6`` and kubespray's ping, and
          ``inventory.settings`` labels, taints and a switch that is a text.
        - pre_scale - ``inventory.settings`` also tries the assertions in loops and
          blocks, and the rehearsal those of the network plugins.
        - pre_scale - ``kubespray.toolchain`` fails with ``ansible_setting`` under
          ``inject_facts_as_vars = false`` or ``private_role_vars = true``.
        - pre_scale - ``network.api`` tells a path that drops large packets, with
          the cause ``path_mtu``.
        - pre_scale - a host that a task is delegated to, such as the first of ``etcd``,
          must answer.
        - pre_scale - the new check ``host.kubelet`` fails on a flag or gate that
          this kubelet lacks, and on reservations that exceed the host.
        - pre_scale - the new check ``host.runtime`` fails on a configuration that
          the runtime refuses, and on a snapshotter that does not suit the host.
        - pre_scale - the new check ``host.sysctl`` fails a setting in ``additional_sysctl``
          that the kernel lacks.
        - pre_scale - the new check ``kubespray.checkout`` fails an inventory that
          was written for kubespray if no kubespray is found. With plain kubeadm,
          add it to ``scaleguard_skip``.
        - pre_scale - the new check ``network.forwarding`` fails on a firewall that
          stops all forwarded packets.
        - pre_scale - the new check ``network.overlay`` tries the port or protocol
          of the pod network's tunnel, and the path MTU, between the host and the
          control plane.
        - pre_scale - what differs between kubespray's releases is told by the structure
          of its files, so a fork may rename its tasks.
        - pre_scale - with no limit and no list of Nodes, an inventory of more than
          25 workers is no longer contacted.
        - pre_scale, post_scale, scale - without ``--limit``, a large inventory takes
          far less time and memory.
        - pre_scale, scale - kubespray is also found through ``roles_path``, as where
          it is a git submodule.
        - pre_scale, scale - what the mirror lacks is written to ``missing-files.list``
          and ``missing-images.list`` in the report directory, by upstream address,
          so that kubespray's ``contrib/offline`` scripts can fetch it.
        - scale - it ends with a line for each host, and writes ``scale.json``, ``scale.xml``
          and ``scale.md``.
        - scale - it starts test pods on the new nodes by default, and warns where
          they cannot be tried. Set ``scaleguard_smoke_image`` to ``none`` to turn
          that off.
        - scale - with ``scaleguard_quarantine`` a node registers with a taint, which
          goes when it has passed. The new check ``node.quarantine`` reports on it.
      release_summary: This release also guards the removal of a node, proves a new
        node's pod network, rehearses your own kubespray, and can check every night.
        Playbooks and reports of 1.0.0 work unchanged. New checks may stop a run that
        passed, and ``scale`` now starts test pods. With ``scaleguard_kubeconfig``,
        apply the rights in ``docs/security.md`` again.
      security_fixes:
        - A kubeconfig's token, keys and passwords, and the output of its exec plugin,
          no longer reach the console, the log or the reports. They could where the
          token ended in a newline, where an entry had no name, or where the plugin
          failed.
        - A module that meets an unexpected error says where it arose, and does not
          show its text.
        - More secrets in URLs are hidden. These are a query's values after an ``@``,
          a user name that is a token, a login with an unescaped ``/``, and values
          in a fragment or a path parameter.
    fragments:
      - 1.1.0.yml
      - artifact-check.yml
      - as-new.yml
      - engine.yml
      - families.yml
      - faults-bounds.yml
      - field.yml
      - fleets.yml
      - join-watch.yml
      - manual.yml
      - missing-lists.yml
      - more.yml
      - no-limit.yml
      - pods.yml
      - pools.yml
      - registries.yml
      - rehearsal.yml
      - remove.yml
      - secrets.yml
      - set-ups-awx-slices.yml
      - set-ups.yml
      - single-findings.yml
      - upstream.yml
    objects:
      role:
        - description: Say whether removing nodes would work and what would be lost,
            and change nothing
          name: pre_remove
          namespace: null
    plugins:
      lookup:
        - description: Name the playbook of kubespray's that remove\_node imports
            (private)
          name: remove_playbook
          namespace: null
    release_date: '2027-01-01'

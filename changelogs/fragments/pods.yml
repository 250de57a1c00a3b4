---
minor_changes:
  - post_scale - the new check ``node.network`` has pods on the node and on old nodes call each other, a Service and DNS, with packets of the
    full size. With a kubeconfig it needs more rights, and warns without them.
  - pre_scale - the new check ``network.overlay`` tries the port or protocol of the pod network's tunnel, and the path MTU,
    between the host and the control plane.
  - post_scale - ``scaleguard_smoke_image`` takes ``auto`` and ``none``.
  - scale - it starts test pods on the new nodes by default, and warns where they cannot be tried.
    Set ``scaleguard_smoke_image`` to ``none`` to turn that off.
  - scale - with ``scaleguard_quarantine`` a node registers with a taint, which goes when it has passed. The new check ``node.quarantine`` reports on it.
  - scale - it ends with a line for each host, and writes ``scale.json``, ``scale.xml`` and ``scale.md``.
  - All playbooks - the summary has Ansible's colours, and a stage that waits for more than 5 s says for what.
bugfixes:
  - All playbooks - the recap marks the hosts that did not pass as failed, and not the first of the play.
  - post_scale - a network policy that stops the smoke pod is named, and no longer taken for a broken node. Ctrl-C removes the pods.
  - post_scale - the commands in a fix have the node's name.
  - All playbooks - a module's finding in ``scaleguard_extra_findings`` counts against its host, and not against all.
  - All playbooks - the Markdown report shows one cause once.

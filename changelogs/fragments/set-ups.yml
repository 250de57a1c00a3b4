---
minor_changes:
  - "pre_scale, scale - kubespray is also found through ``roles_path``, as where it is a git submodule."
  - >-
    pre_scale - the new check ``kubespray.checkout`` fails an inventory that was written for kubespray if no kubespray
    is found. With plain kubeadm, add it to ``scaleguard_skip``.
  - "pre_scale - ``kubespray.toolchain`` fails with ``ansible_setting`` under ``inject_facts_as_vars = false`` or ``private_role_vars = true``."
  - "Each stage first tries the private parts of Ansible that it uses, and fails with ``run.ansible`` if one has changed."
  - "A variable, file or option that cannot be used gives the finding ``run.input`` in a report, and the checks that do not need it still run."
bugfixes:
  - "A host could be judged with another host's value where a template had nested literals, a template inside a lookup, an include or an import."
  - "The stages work under Mitogen, and run once under the strategies ``free`` and ``host_pinned``."
  - "pre_scale - the ``vars`` and ``vars_files`` of a wrapper playbook are seen."
  - "pre_scale - skipping ``inventory.scope`` or ``inventory.operation`` no longer lets a host pass that was not checked."
  - "pre_scale - variables may use all the facts that kubespray gathers, such as ``ansible_env``, and host names are those after kubespray's renaming."
  - "A ``kube_override_hostname`` that rests on facts no longer ends the run, nor does an inventory with only the old group names."
  - "An inventory directory whose ``.ini`` file Ansible passes over is named as the cause of an empty inventory."
  - "The collection runs from a directory that has neither ``galaxy.yml`` nor ``MANIFEST.json``."
  - "SIGTERM to ``ansible-playbook`` alone also ends the processes that a stage has started."
  - "A ``when`` on a role or playbook that is false for the play's first host no longer leaves out the checks for all hosts."
  - "pre_scale - ``host.packages`` knows all the packages that kubespray 2.25 and 2.26 install."
  - "pre_scale - ``host.system`` accepts a module that only ``/sys/module`` shows, and asks for none of kube-proxy's where kubespray loads none."
  - "pre_scale - a fix gives a version as this kubespray spells it, and never offers a subnet of the other address family."

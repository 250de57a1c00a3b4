---
major_changes:
  - >-
    pre_scale, scale - the new check ``kubespray.rehearsal`` follows your own ``scale.yml`` with each new host's variables and
    facts, and names each task that is certain to fail, with its file and line. It runs nothing.
minor_changes:
  - "pre_scale - ``inventory.settings`` also tries the assertions in loops and blocks, and the rehearsal those of the network plugins."
  - "pre_scale - ``host.sysctl`` and ``host.system`` also judge the settings and modules that kubespray's own tasks ask for."
  - "pre_scale - a host that a task is delegated to, such as the first of ``etcd``, must answer."

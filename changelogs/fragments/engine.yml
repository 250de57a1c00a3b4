---
minor_changes:
  - "pre_scale - the new check ``host.sysctl`` fails a setting in ``additional_sysctl`` that the kernel lacks."
  - "pre_scale - what differs between kubespray's releases is told by the structure of its files, so a fork may rename its tasks."
  - "The private modules are now ``stage`` and ``keep_facts``. The four public modules are unchanged."
bugfixes:
  - "pre_scale - the text ``false`` counts as true for ``ignore_assert_errors``, ``deploy_container_engine`` and ``loadbalancer_apiserver_localhost``, as it does in kubespray."

---
minor_changes:
  - "pre_scale - the new check ``host.sysctl`` fails a setting in ``additional_sysctl`` that the kernel lacks."
  - "pre_scale - what differs between kubespray's releases is told by the structure of its files, so a fork may rename its tasks."
  - "The private modules are now ``stage`` and ``keep_facts``. The four public modules are unchanged."
bugfixes:
  - >-
    pre_scale - for a switch that kubespray tests without ``| bool``, such as ``ignore_assert_errors`` or
    ``enable_nodelocaldns``, the text ``false`` counts as true, as it does there.

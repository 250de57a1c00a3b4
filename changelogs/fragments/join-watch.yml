---
minor_changes:
  - >-
    join_watch - the shipped service reads the inventory ``/etc/scaleguard/inventory/inventory.ini``, or the one that ``INVENTORY``
    in ``/etc/default/scaleguard`` names, and fails if it cannot. The timer makes its first pass at once.
  - "join_watch - each shipped alert has a ``runbook_url``."
  - "join_watch - the new check ``join.quarantine`` and the alert ``JoinQuarantined`` report a Node that keeps the taint ``scaleguard.kube/unproven``."

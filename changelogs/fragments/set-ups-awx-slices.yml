---
bugfixes:
  - pre_scale - in a slice of an AWX job, the checks that compare hosts passed although the hosts of the other slices are
    not in the inventory. They are now skipped with the cause ``sliced``, and ``inventory.scope`` warns.
  - scale - in a slice of an AWX job, it stops before ``scale.yml`` if the cluster has a Node that the slice lacks.

---
minor_changes:
  - >-
    pre_scale, scale - what the mirror lacks is written to ``missing-files.list`` and ``missing-images.list`` in the report directory, by
    upstream address, so that kubespray's ``contrib/offline`` scripts can fetch it.

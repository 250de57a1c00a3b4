---
minor_changes:
  - "pre_scale, post_scale, scale - without ``--limit``, a large inventory takes far less time and memory."

---
minor_changes:
  - >-
    ``scaleguard_skip`` and ``scaleguard_warn_only`` take ``CHECK:SUBJECT``, such as ``artifact.image:node-exporter``, to accept one
    finding and not the whole check. Both parts take globs. An entry that matches no finding is a warning that never blocks.

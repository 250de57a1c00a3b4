---
major_changes:
  - >-
    pre_scale - with ``scaleguard_as_new`` it judges workers that have joined as if a host like them were added now. With
    ``scaleguard_metrics_file`` it writes its verdict and time, for the new alerts ``AsNewFailed``, ``AsNewStale`` and ``AsNewSilent``.
    A systemd service and timer run it every night.

---
minor_changes:
  - "artifact_check - add the options ``registry_mirrors``, ``plain_http`` and ``registry_auth``, for a host that has no runtime yet."
  - "The action groups ``scaleguard.kube.checks`` and ``scaleguard.kube.cluster`` can be used in ``module_defaults``."
bugfixes:
  - "artifact_check - its fixes name its own options, and no longer variables that it does not read."

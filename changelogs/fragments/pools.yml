---
minor_changes:
  - "pool_check - the change may be the output of ``az deployment group what-if --no-pretty-print``, which needs no ``scaleguard_pool_current``."
  - >-
    pool_check - in an ARM template, plain ``parameters()`` and ``variables()`` are resolved, and comments are allowed.
    The new ``scaleguard_pool_parameters`` names the deployment's parameters file.
bugfixes:
  - >-
    pool_check - a plan of gridscale's provider 1.x no longer warns ``old_provider``, and is verified by the count of all workers.

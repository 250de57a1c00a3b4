---
bugfixes:
  - A run no longer hangs while it removes Ansible's temporary directory from a host that was lost in mid-call.
  - After Ctrl-C, the run's processes and their ``ssh`` end within seconds, and remove their temporary files.
  - A garbled answer from a host, or a call whose process is killed, makes ``host.access`` ``unknown`` for that host.
    The first ended the run without a report, and the second was reported as a timeout.
  - An error outside any check gives a report with the finding ``run.completed``.
  - A reply or watch of the API server that trickles or has no end is given up, and a reply that breaks off has the cause
    ``unreachable`` in place of ``not_an_api``.
  - A canary token or smoke Job that was created although the request failed is used and removed. The removal of the
    canary token is also tried at an API server that was away earlier in the run.
  - A full disk leaves none of the three report files, where it could leave some.
  - Files on hosts and replies of Prometheus are refused above 64 MiB.
  - join_watch - an object of an unexpected shape makes only the checks of its kind ``unknown``.
  - pool_check - a deeply nested file, or a pipe that does not end, is refused with a clear error.

"""The agreement matrix: does pre_scale predict what scale.yml does? See docs/matrix.md.

`make matrix` fails unless every chosen case agrees. MATRIX_ARGS also takes a lab's shape, and `--half pre_scale
--again` after a change to the collection. Results are in matrix/ of the state directory, and are kept while a case's
set-up is unchanged. Delete that folder after a change of kubespray or the lab.

- Each half has `--limit` on the new hosts, and the control plane's facts in the cache.
- scale.yml gets `download_retries`, `pkg_install_retries` and `retry_stagger` of 1, and SSH gets 2 attempts. No fault
  here heals by itself, so it only fails sooner than it would for an operator.
- A host whose shared run another host ended gets no result.
- A case with an outage starts when the dead host's Node is no longer Ready, and no other outage's case runs then. The
  lab first spreads cluster DNS over the hosts: where all its pods are on the dead one, the new node resolves no name,
  and pre_scale only warns, with `dns_down`.

`make molecule` runs the pre_scale half on the plain kubeadm lab, with the stand-in for kubespray. It skips the cases
that need kubespray's own files or three control planes.

A new case is one function in cases/, under `@broken(CHECK, CAUSE)` or `@odd()`. Its docstring says what is wrong.
"""

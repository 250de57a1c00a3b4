---
major_changes:
  - >-
    pre_remove - the new playbook and role say whether kubespray's ``remove-node.yml`` would work for the hosts in ``node``,
    and what would be lost. The checks are ``remove.scope``, ``remove.access``, ``remove.drain``, ``remove.capacity``,
    ``remove.data``, ``remove.quorum`` and ``kubespray.rehearsal``. It changes nothing.
  - >-
    remove_node - the new playbook runs ``pre_remove``, then ``remove-node.yml``, and then ``remove.gone``, which waits until the
    node has left nothing behind and its workloads are Ready again.
bugfixes:
  - >-
    pre_scale - a reinstalled host whose old Node still exists is judged as a new host, with or without ``--limit``.
    ``host.identity`` gives the commands, and fails if that Node is cordoned.
  - "pre_scale - on ansible-core 2.19, the rehearsal reports a ``delegate_to`` that is not set, also in a task that is skipped."

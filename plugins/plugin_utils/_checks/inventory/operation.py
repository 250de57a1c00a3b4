# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether scale.yml is the playbook for the new hosts."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._inputs.pre_scale.change import Newcomers

_PLAYBOOKS = {
    "kube_control_plane": "list it last in kube_control_plane, and run cluster.yml",
    "etcd": "run cluster.yml with --limit etcd,kube_control_plane, as kubespray's docs on adding nodes say",
}


@check(
    "inventory.operation",
    "No new host is in kube_control_plane or etcd, which scale.yml cannot add to.",
    fix="Take a worker out of those groups. Add control-plane and etcd hosts with cluster.yml.",
)
def operation(newcomers: Newcomers) -> Iterator[Finding]:
    for group, hosts in newcomers.items():
        if hosts:
            message = f"scale.yml adds only workers, but {group} holds {some(hosts)}, which has not joined as such"
            fix = f"for a worker, take the host out of {group}; else {_PLAYBOOKS[group]}"
            yield problem(
                Status.FAIL, f"new_{group.removeprefix('kube_')}", message, fix=fix, subject=group, hosts=hosts
            )
    if not any(newcomers.values()):
        yield passed("no new host is in kube_control_plane or etcd")

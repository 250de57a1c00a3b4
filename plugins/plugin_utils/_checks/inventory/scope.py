# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the run will add the hosts that the operator thinks it will."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._inputs.cluster import Scope


@check(
    "inventory.scope",
    "The limit holds a kube_node host that has not joined yet, and none that has.",
    fix="List the new hosts in `kube_node`, and name only them in `--limit`.",
)
def scope(run: Scope) -> Iterator[Finding]:
    limit, workers, joined = run.limit, run.workers, run.joined
    if not workers:
        where = f"--limit {limit}" if limit else "the inventory"
        fix = "add the new host to the group kube_node, and name it in --limit"
        yield problem(
            Status.FAIL, "no_worker", f"{where} holds no host of kube_node", fix=fix, root="there is no new host"
        )
    elif len(joined) == len(workers):
        message = f"nothing will be added, as every host has joined already: {some(joined)}"
        yield problem(Status.WARN, "all_joined", message, fix="name the new host in --limit, and list it in kube_node")
    elif joined and run.reconfigures:
        message = f"scale.yml will also reconfigure hosts that have joined already: {some(joined)}"
        yield problem(Status.WARN, "includes_joined", message, fix="name only the new hosts in --limit")
    else:
        old = set(joined)
        yield passed(f"new hosts: {some([host for host in workers if host not in old])}")

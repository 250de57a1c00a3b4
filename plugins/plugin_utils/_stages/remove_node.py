# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Are the nodes gone, and are their workloads back? The report is that of the whole run, with the gate's findings."""

from __future__ import annotations

from ...module_utils._core.wording import some
from .._engine.inputs import Hosts
from .._inputs.removal_record import RemovalRecord
from .._inputs.remove_node.remains import Reading
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.model import Outcome
from .stage import Findings, Stage


def outcome(run: Run, findings: Findings, before: RemovalRecord, removed: Hosts, read: Reading | None) -> Outcome:
    about = run.about_kubespray()
    if read and read.remains:
        about["cluster"] = {"version": read.remains.version, "via": read.access.via}
    hosts, nodes = (tuple(getattr(each, name) for each in before.hosts) for name in ("host", "node"))
    changes = f"remove-node.yml has run on {some(removed)}."
    return Outcome(hosts, (*findings, *before.findings), about, changes, names=nodes)


STAGE = Stage(
    "remove_node",
    checks=("cluster.health", "remove.gone"),
    outcome=outcome,
    first=(Kubespray, RemovalRecord),
    judges_failed_hosts=True,
)

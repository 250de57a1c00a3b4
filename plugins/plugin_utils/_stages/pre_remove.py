# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Would kubespray's remove-node.yml work, and what would be lost?"""

from __future__ import annotations

from ...module_utils._core.module import answer
from ...module_utils._kube.access import serve
from ...module_utils._kube.removal.reading import read_removal
from ...module_utils._probes.host.facts import read_facts
from ...module_utils._probes.host.presence import read_presence
from .._engine.inputs import Hosts
from .._inputs.pre_remove.cluster import Reading
from .._inputs.pre_remove.start import Asked
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.model import Outcome
from .stage import Findings, Stage


def outcome(run: Run, findings: Findings, hosts: Hosts | None, read: Reading | None) -> Outcome:
    about, state = run.about_kubespray(), read.state if read else None
    if read and state:
        about["cluster"] = {"version": state.version, "server": state.discovery_server, "via": read.access.via}
    return Outcome(hosts or (), findings, about, names=tuple(node.name for node in state.nodes) if state else ())


STAGE = Stage(
    "pre_remove",
    checks=(
        *("remove.scope", "kubespray.checkout", "cluster.health", "remove.access", "remove.quorum"),
        *("remove.data", "remove.capacity", "remove.drain", "kubespray.rehearsal"),
    ),
    outcome=outcome,
    first=(Kubespray, Asked),
    prepares=((answer, read_facts), (serve, read_removal), (answer, read_presence)),
    judges_failed_hosts=True,
)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Would the scale-out work?"""

from __future__ import annotations

from ...module_utils._core.module import answer
from ...module_utils._kube.access import serve
from ...module_utils._kube.state import read_cluster
from ...module_utils._probes.host.facts import read_facts
from .._engine.inputs import Hosts
from .._inputs.pre_scale.canary import CanaryToken
from .._inputs.pre_scale.cluster import Reading
from .._inputs.run import Run
from .._report.model import Outcome
from .slices import in_slice, is_slice
from .stage import Findings, Stage


def outcome(
    run: Run, findings: Findings, hosts: Hosts | None, read: Reading | None, canary: CanaryToken | None
) -> Outcome:
    about, cluster = run.about_kubespray(), read.cluster if read else None
    if read and cluster:
        version = next(iter(cluster.api_servers), "")
        about["cluster"] = {"version": version, "server": cluster.cluster_info.server, "via": read.access.via}
    nodes = [node.name for node in cluster.nodes] if cluster else []
    changes = "Nothing was changed except for the canary token." if canary and canary.token else "Nothing was changed."
    shown = tuple(in_slice(run, nodes, findings)) if is_slice(run) else findings
    return Outcome(hosts or (), shown, about, changes, names=(*nodes, *map(run.node_name, hosts or ())))


STAGE = Stage(
    "pre_scale",
    checks=(
        *("kubespray.checkout", "cluster.health", "inventory.scope", "host.access", "version.pin"),
        *("token.*", "cluster.capacity", "artifact.*", "version.*", "network.*", "host.*", "cluster.settings"),
        *("kubespray.toolchain", "kubespray.rehearsal", "inventory.*", "kubespray.*", "run.completed"),
    ),
    outcome=outcome,
    prepares=((answer, read_facts), (serve, read_cluster)),
    judges_failed_hosts=True,
)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host can read cluster-info."""

from __future__ import annotations

from collections.abc import Callable

from ....module_utils._checks import network
from ....module_utils._core.findings import Finding
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.join.model import Join
from ..._engine.checks import part_of
from ..._inputs.pre_scale.probes import ApiProbes


@part_of(network.discovery)
def discovery(join: Join, cluster: ClusterState, probes: Callable[[], ApiProbes]) -> list[Finding]:
    missing = network.no_way_in(cluster)
    return [missing] if missing else network.discovery(join, probes().asked, probes().results)

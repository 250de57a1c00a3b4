# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host reaches the API by each way that the join takes."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._checks import network
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._probes.join.model import Join
from ..._engine.checks import part_of
from ..._inputs.pre_scale.plan import UnknownAddresses
from ..._inputs.pre_scale.probes import ApiProbes


@part_of(network.api)
def api(join: Join, probes: ApiProbes) -> list[Finding]:
    return network.api(join, probes.asked, probes.results)


@part_of(network.api)
def addresses(join: Join | None, unknown: UnknownAddresses | None) -> Iterator[Finding]:
    if not (join and unknown):
        return
    for host, is_first in unknown.items():
        discovery = is_first and not (join.discovery or join.file_discovery)
        if discovery or join.proxied:
            message = f"the address of {host} is not known: it has no ip or access_ip, no facts, and no Node"
            fix = f"set ip for {host} in the inventory, or remove it from kube_control_plane"
            yield problem(Status.UNKNOWN if discovery else Status.WARN, "no_address", message, fix=fix, subject=host)

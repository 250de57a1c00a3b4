# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the control plane reaches a new host's kubelet port."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._probes.host.port_probes import KUBELET_PORT, PortResult
from ..._engine.checks import check
from ..._inputs.pre_scale.control_plane import KubeletPort

_OPEN_IT = f"allow TCP {KUBELET_PORT} from the control plane, in the host's firewall and in any between"
_FAULTS = {
    PortResult.DROPPED: ("packets to the kubelet's port are dropped", _OPEN_IT),
    PortResult.REJECTED: ("the kubelet's port is rejected by a firewall, or the host cannot be reached", _OPEN_IT),
    PortResult.NO_ROUTE: (
        "there is no route to the node's address",
        "add a route, or set ip to an address that has one",
    ),
    PortResult.NO_NAME: (
        "the node's name does not resolve, and the API server prefers it to the address",
        "add the name to DNS, or put InternalIP before Hostname in kubelet_preferred_address_types",
    ),
}


@check(
    "network.kubelet",
    "The control plane can reach the new host's kubelet port.",
    fix="Allow TCP 10250 from the control plane to the node's address. If its name does not resolve, add it to DNS, "
    "or put InternalIP first in `kubelet_preferred_address_types`.",
)
def kubelet(port: KubeletPort) -> Iterator[Finding]:
    """A firewall that rejects with a reset looks like a closed port, unless something is listening there."""
    control_plane, result = port.control_plane, port.result
    if port.listening and result is PortResult.CLOSED:
        result = PortResult.REJECTED
    if result in _FAULTS:
        seen, fix = _FAULTS[result]
        message = f"from {control_plane}, {seen}; `kubectl logs` and `exec` would fail"
        yield problem(Status.FAIL, result.value, message, fix=fix, subject=str(KUBELET_PORT))
    elif result is PortResult.NOT_TRIED:
        message = f"{control_plane} ran out of time before it had tried the kubelet's port"
        yield problem(
            Status.UNKNOWN, "timeout", message, fix="check fewer hosts at once, or repair DNS on the control plane"
        )
    else:
        yield passed(f"{control_plane} reaches port {KUBELET_PORT}", subject=str(KUBELET_PORT))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The network between the control plane and a new host."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils._core.findings import Finding, Status, check, passed, problem
from ...module_utils._probes.host.port_probes import KUBELET_PORT, PortResult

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


@dataclass(frozen=True)
class Link:
    """The interface that has a host's node address."""

    name: str
    mtu: int
    mac: str = ""


@check(
    "network.kubelet",
    "The control plane can reach the new host's kubelet port.",
    fix="Allow TCP 10250 from the control plane to the node's address. If its name does not resolve, add it to DNS, "
    "or put InternalIP first in `kubelet_preferred_address_types`.",
)
def kubelet(control_plane: str, port_probe: PortResult, *, listening: bool = False) -> Iterator[Finding]:
    """A firewall that rejects with a reset looks like a closed port, unless something is `listening` there."""
    if listening and port_probe is PortResult.CLOSED:
        port_probe = PortResult.REJECTED
    if port_probe in _FAULTS:
        seen, fix = _FAULTS[port_probe]
        message = f"from {control_plane}, {seen}; `kubectl logs` and `exec` would fail"
        yield problem(Status.FAIL, port_probe.value, message, fix=fix, subject=str(KUBELET_PORT))
    elif port_probe is PortResult.NOT_TRIED:
        message = f"{control_plane} ran out of time before it had tried the kubelet's port"
        yield problem(
            Status.UNKNOWN, "timeout", message, fix="check fewer hosts at once, or repair DNS on the control plane"
        )
    else:
        yield passed(f"{control_plane} reaches port {KUBELET_PORT}", subject=str(KUBELET_PORT))


@check(
    "network.mtu",
    "The MTU is that of the control plane.",
    fix="Give the interface the control plane's MTU, also in the host's network configuration.",
)
def mtu(own: Link, control_plane: str, theirs: Link) -> Iterator[Finding]:
    if own.mtu == theirs.mtu:
        yield passed(f"the MTU is {own.mtu}, as on {control_plane}")
    else:
        message = f"{own.name} has the MTU {own.mtu}, and {control_plane} has {theirs.mtu}; large packets may vanish"
        fix = f"`ip link set {own.name} mtu {theirs.mtu}`, and the same in the host's network configuration"
        yield problem(Status.WARN, "differs", message, fix=fix, subject=own.name)

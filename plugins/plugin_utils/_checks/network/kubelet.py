# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the control plane reaches a new host's kubelet port."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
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
    "Each control-plane host can reach the new host's kubelet port.",
    fix="Allow TCP 10250 from the control plane to the node's address. If its name does not resolve, add it to DNS, "
    "or put InternalIP first in `kubelet_preferred_address_types`.",
)
def kubelet(port: KubeletPort) -> Iterator[Finding]:
    """A firewall that rejects with a reset looks like a closed port, unless something is listening there."""
    seen = {
        name: PortResult.REJECTED if port.listening and result is PortResult.CLOSED else result
        for name, result in port.results.items()
    }

    def having(wanted: PortResult | None) -> str:
        return some([name for name, result in seen.items() if result is wanted])

    subject = str(KUBELET_PORT)
    for result in (each for each in _FAULTS if having(each)):
        what, fix = _FAULTS[result]
        if port.chosen_by_route and result is not PortResult.NO_NAME:
            fix = f"set ip, if the default route's {port.chosen_by_route} is the wrong address; or {fix}"
        message = f"from {having(result)}, {what}; `kubectl logs` and `exec` would fail"
        yield problem(Status.FAIL, result.value, message, fix=fix, subject=subject)
    if late := having(PortResult.NOT_TRIED):
        fix = "check fewer hosts at once, or repair DNS on the control plane"
        yield problem(
            Status.UNKNOWN, "timeout", f"{late} ran out of time before it had tried the kubelet's port", fix=fix
        )
    if silent := having(None):
        message = f"{silent} could not be asked to try the kubelet's port"
        fix = "`ansible kube_control_plane -b -m ping` shows why"
        yield problem(Status.WARN, "unreadable", message, fix=fix, subject=subject)
    if all(result in (PortResult.OPEN, PortResult.CLOSED) for result in seen.values()):
        yield passed(f"port {KUBELET_PORT} is reached from {some(list(seen))}", subject=subject)

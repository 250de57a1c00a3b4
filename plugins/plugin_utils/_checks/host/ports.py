# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the ports that a node listens on are free."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._probes.host.listeners import EVERY_ADDRESS, Listener
from ..._engine.checks import check
from ..._inputs.pre_scale.host_state import HasKubelet
from ..._plan.needs import Needs, Port


@check(
    "host.ports",
    "Nothing else holds the ports of the kubelet, the local API proxy or kube-proxy.",
    fix="Stop or move the program that `ss -ltnp` shows, or change the port's variable if it has one.",
)
def ports(needs: Needs, listeners: Sequence[Listener], *, has_joined: HasKubelet) -> Iterator[Finding]:
    """On a host that `has_joined` some cluster, the kubelet and its pods are the rightful holders."""
    others = [each for each in listeners if not (has_joined and (each.in_pod or each.program == "kubelet"))]
    numbers = ", ".join(str(port.number) for port in needs.ports)
    return or_else(passed(f"nothing else listens on {numbers}"), *(_taken(port, others) for port in needs.ports))


def _taken(port: Port, listeners: Sequence[Listener]) -> Iterator[Finding]:
    for listener in listeners:
        addresses = {port.address, listener.address}
        if listener.port == port.number and (len(addresses) == 1 or addresses & EVERY_ADDRESS):
            program = listener.program or "a program"
            program += f" ({listener.unit})" if listener.unit else ""
            message = f"{program} listens on port {port.number}, which is needed for {port.user}"
            fix = f"stop {listener.unit or program} or move it (`ss -ltnp sport = :{port.number}` shows it)"
            fix += f", or change {port.variable}" if port.variable else ""
            yield problem(
                Status.FAIL if port.vital else Status.WARN, "in_use", message, fix=fix, subject=str(port.number)
            )
            return

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the pod network's tunnel would work between a new host and an old one.

The port or protocol, and the size, are those of the VXLAN, Geneve or IP-in-IP device of a control-plane host. Calico
takes no tunnel's packets from a host that is not yet its node, so there only the way to the new host is judged.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._probes.host.tunnels import WIREGUARD
from ..._engine.checks import check
from ..._inputs.pre_scale.overlay import Crossing, Overlay, wireguard_untried

# They accept their tunnel's packets in the host's firewall themselves, and may use none within a subnet.
_SELF_RELIANT = ("calico", "cilium")


@check(
    "network.overlay",
    "Packets of the pod network's tunnel pass between the host and the control plane, up to the full size.",
    fix="Allow the tunnel's UDP port, or IP protocol 4, between all nodes: in the hosts' firewalls and in any between. "
    "Raise the MTU of the path, or lower that of the pods.",
)
def overlay(crossing: Crossing, way: Overlay) -> Iterator[Finding]:
    subject, peer = str(way.tunnel), way.peer
    seen = {f"from {peer} to the host": crossing.inward, f"from the host to {peer}": crossing.outward}
    short = {direction: size for direction, size in seen.items() if size is not None and size < crossing.size}
    lost = [direction for direction, size in short.items() if not size]
    is_certain = way.plugin.names.isdisjoint(_SELF_RELIANT) and not way.routes_directly
    status, would = (Status.FAIL, "would") if is_certain else (Status.WARN, "may")
    if crossing.doubt:
        message = f"{subject} was not tried: {crossing.doubt}"
        yield problem(Status.WARN, "not_decided", message, fix="run again, with fewer --forks", subject=subject)
    elif lost:
        where = f"between the host and {peer}" if len(lost) > 1 else lost[0]
        message = f"{subject} is dropped {where}, so pods {would} reach no other node through {way.tunnel.device}"
        fix = f"allow {subject} between all nodes, in the hosts' firewalls and in any between"
        yield problem(status, "dropped", message, fix=fix, subject=subject)
    elif short:
        direction, size = min(short.items(), key=lambda each: each[1])
        message = f"packets of {crossing.size} bytes are lost {direction}, and the largest that arrived had {size}"
        fix = f"give the path an MTU of {crossing.size}, or lower the pods' MTU by {crossing.size - size} on all nodes"
        yield problem(
            status, "path_mtu", f"{message}; large transfers between pods {would} hang", fix=fix, subject=subject
        )
    else:
        where = f"from {peer}, which takes none before the join" if crossing.outward is None else f"to and from {peer}"
        yield passed(f"{subject} passes {where}, with packets of {crossing.size} bytes", subject=subject)
    yield from (wireguard_untried(each) for each in way.plugin.tunnels if each.device in WIREGUARD)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Has each new host and a control-plane host send each other packets as the pod network's tunnel would."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import TYPE_CHECKING, NewType, cast

from ....module_utils._core.findings import Finding, skipped
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._kube.settings import LiveSettings
from ....module_utils._probes.host.tunnels import WIREGUARD, Tunnel
from ....module_utils._probes.overlay import Exchange, ExchangeQuestion, exchange
from ..._ansible.controller import forks
from ..._ansible.variables import flag
from ..._engine.inputs import BlockedError, Each, Host, MissingError, Wanted, provides
from ..._engine.remote import Unreachable
from ..pod_plugin import PodPlugin, pod_plugin
from ..run import Run
from .checksums import Probe
from .cluster import NodesByName
from .control_plane import ControlPlane
from .links import Link, NodeAddress

if TYPE_CHECKING:
    from ....module_utils._probes.host.facts import HostFacts

LiveLink = NewType("LiveLink", Link)

_WINDOW = 3.0
"""Seconds for which a host sends and listens, unless all has arrived."""
_OVERLAP = 1.0
"""How long both must have been at it for silence to mean a drop."""


@dataclass(frozen=True)
class Overlay:
    """What carries pod traffic on the control-plane host `peer`."""

    peer: str
    address: str
    plugin: PodPlugin
    tunnel: Tunnel
    size: int
    """That of a pod's largest packet, in the tunnel."""
    routes_directly: bool = False
    """Whether flannel leaves the tunnel out within a subnet."""

    @property
    def admits_strangers(self) -> bool:
        """Calico drops a tunnel's packets from any host that is not yet one of its nodes."""
        return "calico" not in self.plugin.names


@dataclass(frozen=True)
class Crossing:
    """The largest packets that arrived at the new host and at the peer; 0 where none did."""

    size: int
    inward: int = 0
    outward: int | None = None
    """None where that cannot be seen."""
    doubt: str = ""
    """Why packets may have been missed that were not dropped."""

    @property
    def is_whole(self) -> bool:
        return self.inward == self.size and self.outward in (None, self.size)


@provides
def overlay(
    run: Run, peer: ControlPlane, nodes: NodesByName, live: LiveSettings, daemonsets: Sequence[DaemonSet]
) -> Overlay:
    facts = cast("HostFacts", run.cluster.facts_of(peer.name).answer())
    plugin, node = pod_plugin(daemonsets, facts.tunnels, live.pod_subnets), nodes.get(peer.node_name)
    if not plugin.tunnels:
        raise MissingError(skipped("no_tunnel", f"{peer.name} has no VXLAN, Geneve or IP-in-IP tunnel for pods"))
    if not (plain := [each for each in plugin.tunnels if each.device not in WIREGUARD]):
        raise MissingError(wireguard_untried(plugin.tunnels[0]))
    address = node.addresses[0] if node and node.addresses else ""
    tunnel = next((each for each in plain if each.local in ("", address)), None)
    if not (tunnel and address and peer.link):
        raise MissingError(skipped("other_network", f"the tunnel of {peer.name} does not use its node's address"))
    headers = (20 if ip_address(address).version == 4 else 40) + (30 if tunnel.port else 0)
    # A tunnel without an address serves all peers, and its MTU is not that of the pods.
    size = min(tunnel.mtu + headers, peer.link.mtu) if tunnel.addresses else peer.link.mtu
    is_direct = flag(run.planner.as_member(peer.name).optional("flannel_vxlan_direct_routing", False))
    return Overlay(peer.name, address, plugin, tunnel, size, is_direct)


def wireguard_untried(tunnel: Tunnel) -> Finding:
    return skipped("wireguard", f"pods use WireGuard, whose port (usually {tunnel}) is not tried")


@provides
def live_link(link: Link, probes: Sequence[Probe] | None) -> LiveLink:
    """A host that was lost in mid-run is not waited for again."""
    if probes and isinstance(probes[0].answer, Unreachable):
        raise BlockedError("host.access")
    return LiveLink(link)


@provides
def crossings(
    run: Run, way: Overlay, addresses: Each[NodeAddress], links: Each[LiveLink], wanted: Each[Wanted]
) -> Mapping[str, Crossing]:
    """The hosts of a batch must all be running while the peer is. A loss counts only when it is seen twice."""
    family = ip_address(way.address).version
    hosts = [
        host
        for host in links
        if Crossing in wanted[host] and addresses[host] != way.address and ip_address(addresses[host]).version == family
    ]
    found: dict[str, Crossing] = {}
    for _attempt in range(2):
        todo = [host for host in hosts if host not in found or not found[host].is_whole]
        for start in range(0, len(todo), forks()):
            batch = {host: (addresses[host], min(way.size, links[host].mtu)) for host in todo[start : start + forks()]}
            found |= _cross(run, way, batch)
    return found


@provides
def crossing(host: Host, _link: LiveLink, found: Mapping[str, Crossing]) -> Crossing:
    if host not in found:
        raise MissingError(skipped("no_address", "the host has the control plane's address, or one of another family"))
    return found[host]


def _cross(run: Run, way: Overlay, batch: Mapping[str, tuple[str, int]]) -> dict[str, Crossing]:
    """`batch` has each host's address and full size."""
    question = ExchangeQuestion(secrets.token_hex(8), way.address, way.tunnel.port, dict(batch.values()), _WINDOW)
    of_peer = run.remote.ask(way.peer, exchange, question, seconds=_WINDOW)
    calls = {}
    for host, (address, size) in batch.items():
        own = replace(question, address=address, sizes={way.address: size}, is_answered=way.admits_strangers)
        calls[host] = run.remote.ask(host, exchange, own, seconds=_WINDOW)
    answers = {host: call.answer() for host, call in calls.items()}
    if not way.admits_strangers:
        heard = {host: each.largest.get(way.address) for host, each in answers.items() if isinstance(each, Exchange)}
        if all(heard.get(host) == size for host, (_address, size) in batch.items()):
            of_peer.cancel()  # it would wait in vain
            return {host: Crossing(size, size) for host, (_address, size) in batch.items()}
    return {host: _crossing(way, *batch[host], answers[host], of_peer.answer()) for host in batch}


def _crossing(
    way: Overlay, address: str, size: int, own: Exchange | Unreachable, peer: Exchange | Unreachable
) -> Crossing:
    if isinstance(own, Unreachable):
        return Crossing(size, doubt=f"the host could not be asked: {own.message}")
    if isinstance(peer, Unreachable):
        return Crossing(size, doubt=f"{way.peer} could not be asked: {peer.message}")
    if not (own.is_root and peer.is_root):
        raise MissingError(skipped("not_root", "the tunnel's packets can be seen only by root, on both hosts"))
    inward, outward = own.largest.get(way.address, 0), peer.largest.get(address, 0)
    overlap = min(own.ended, peer.ended) - max(own.started, peer.started)
    seen = Crossing(size, inward, outward if way.admits_strangers else None)
    doubt = "by their clocks, the two hosts were not asked at the same time"
    return seen if seen.is_whole or overlap >= _OVERLAP else replace(seen, doubt=doubt)

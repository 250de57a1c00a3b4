# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cluster's network plugin, and the tunnels by which it carries pod traffic between nodes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from ...module_utils._kube.daemonsets import DaemonSet
from ...module_utils._kube.settings import is_in_subnets
from ...module_utils._probes.host.tunnels import WIREGUARD, Tunnel

AGENTS = {
    "calico": "calico-node",
    "canal": "canal",
    "cilium": "cilium",
    "flannel": "kube-flannel.*",
    "kube-ovn": "kube-ovn-cni",
    "kube-router": "kube-router",
    "weave": "weave-net",
}
_OPEN_VSWITCH = ("genev_sys_6081", "vxlan_sys_4789")


@dataclass(frozen=True)
class PodPlugin:
    names: Set[str] = frozenset()
    """Empty for one that is not known."""
    tunnels: Sequence[Tunnel] = ()


def live_plugins(daemonsets: Iterable[DaemonSet]) -> set[str]:
    names = [each.name for each in daemonsets]
    return {plugin for plugin, agent in AGENTS.items() if any(re.fullmatch(agent, name) for name in names)}


def pod_plugin(daemonsets: Iterable[DaemonSet], tunnels: Sequence[Tunnel], pod_subnets: Sequence[str]) -> PodPlugin:
    """`tunnels` are those of a node, which may have others that are nothing to do with pods."""
    names = live_plugins(daemonsets)

    def is_of_pods(tunnel: Tunnel) -> bool:
        is_named = any(name in tunnel.device for name in names) or (
            "kube-ovn" in names and tunnel.device in _OPEN_VSWITCH
        )
        return is_named or any(is_in_subnets(address, pod_subnets) for address in tunnel.addresses)

    encrypted = [each for each in tunnels if each.device in WIREGUARD]
    plain = [each for each in tunnels if each.device not in WIREGUARD and is_of_pods(each)]
    # Calico encrypts only between pods. The others leave the plain tunnel unused, or send it through WireGuard.
    return PodPlugin(names, (*plain, *encrypted) if "calico" in names else tuple(encrypted or plain))

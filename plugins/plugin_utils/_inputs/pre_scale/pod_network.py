# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a new host has of some pod network, beside what a node of this cluster has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NewType

from ....module_utils._kube.settings import LiveSettings
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.firewall import Firewall
from ..._engine.inputs import MissingError, provides
from ..run import Run
from .control_plane import ControlPlaneCall, state_of
from .links import interface_of
from .plan import Agents

ClusterFirewall = NewType("ClusterFirewall", Firewall)
"""That of the control-plane host, which shows what the pod network adds to a firewall."""

_DEVICES = ("cni0", "kube-bridge", "flannel.1", "tunl0", "vxlan.calico", "cilium_host", "weave")


@dataclass(frozen=True)
class PodNetwork:
    devices: Mapping[str, str] = field(default_factory=dict)
    """The host's bridges and tunnels that a network plugin has made, each with its IPv4 address."""
    subnets: Sequence[str] = ()
    """The cluster's, for pods."""
    cluster_files: Sequence[str] = ()
    """The CNI files and the devices of the control-plane host; empty if it was not asked."""
    cluster_devices: Sequence[str] = ()
    has_agent: bool = False
    """Whether a DaemonSet that can write a CNI file will run on the host."""


@provides
def pod_network(
    run: Run, facts: HostFacts, live: LiveSettings | None, asked: ControlPlaneCall | None, agents: Agents | None
) -> PodNetwork:
    files = state_of(asked).files if asked else None
    theirs = run.cluster.facts_of(asked.host.name).answer() if asked else None
    return PodNetwork(
        _devices(facts),
        live.pod_subnets if live else (),
        files.cni_configs if files else (),
        tuple(_devices(theirs)) if isinstance(theirs, HostFacts) else (),
        any(each.mounts_cni_directory for each in agents or ()),
    )


@provides
def cluster_firewall(asked: ControlPlaneCall) -> ClusterFirewall:
    if not ((firewall := state_of(asked).firewall) and firewall.is_known):
        raise MissingError
    return ClusterFirewall(firewall)


def _devices(host: HostFacts) -> dict[str, str]:
    addresses = {name: interface_of(host.facts, name).get("ipv4", {}).get("address") for name in _DEVICES}
    return {name: address for name, address in addresses.items() if address}

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's addresses and interfaces, from its facts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NewType

from ....module_utils._core.findings import skipped
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.inputs import MissingError, provides
from ..._plan.kubespray.facts import own_address
from ..._plan.kubespray.variables import HostVariables

Facts = Mapping[str, Any]
NodeAddress = NewType("NodeAddress", str)
"""The address that the kubelet will report; empty if no interface has it."""


@dataclass(frozen=True)
class Link:
    """The interface that has a host's node address."""

    name: str
    mtu: int
    mac: str = ""


def addresses_of(facts: Facts) -> tuple[str, ...]:
    return (*facts.get("all_ipv4_addresses", ()), *facts.get("all_ipv6_addresses", ()))


@provides
def node_address(host: HostFacts, variables: HostVariables) -> NodeAddress:
    address = own_address(variables, host.facts)
    return NodeAddress(address if address in addresses_of(host.facts) else "")


@provides
def own_link(host: HostFacts, address: NodeAddress) -> Link:
    if link := link_of(host.facts, address):
        return link
    raise MissingError(skipped("no_address", "no interface has the node's address"))


def interface_of(facts: Facts, name: str) -> Facts:
    return facts.get(name.replace("-", "_").replace(":", "_")) or facts.get(name) or {}


def link_of(facts: Facts, address: str) -> Link | None:
    for name in facts.get("interfaces", ()):
        interface = interface_of(facts, name)
        held = (interface.get("ipv4", {}), *interface.get("ipv4_secondaries", ()), *interface.get("ipv6", ()))
        if address and "mtu" in interface and any(each.get("address") == address for each in held):
            return Link(name, int(interface["mtu"]), interface.get("macaddress", ""))
    return None

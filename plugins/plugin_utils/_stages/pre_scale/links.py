# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's addresses and interfaces, from its facts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._ansible.variables import Variables
from ..._checks.node_network import Link
from ..._plan.kubespray.facts import own_address

Facts = Mapping[str, Any]


def addresses_of(facts: Facts) -> tuple[str, ...]:
    return (*facts.get("all_ipv4_addresses", ()), *facts.get("all_ipv6_addresses", ()))


def node_address(variables: Variables, facts: Facts) -> str:
    """The address that the kubelet will report; empty if the host does not have it."""
    address = own_address(variables, facts)
    return address if address in addresses_of(facts) else ""


def link_of(facts: Facts, address: str) -> Link | None:
    for name in facts.get("interfaces", ()):
        interface = facts.get(name.replace("-", "_").replace(":", "_")) or facts.get(name, {})
        held = (interface.get("ipv4", {}), *interface.get("ipv4_secondaries", ()), *interface.get("ipv6", ()))
        if address and "mtu" in interface and any(each.get("address") == address for each in held):
            return Link(name, int(interface["mtu"]), interface.get("macaddress", ""))
    return None

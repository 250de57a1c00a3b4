# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The address that each new host's kubelet will be given, and who else has it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import NewType

from ....module_utils._core.findings import skipped
from ....module_utils._kube.nodes import Node
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.inputs import Each, Host, MissingError, provides
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.facts import access_address, given_address, own_address
from ..._plan.kubespray.host import families
from ..._plan.kubespray.variables import HostVariables
from ..run import Run
from .cluster import Joined
from .links import addresses_of

_LOCAL = ("local", "ansible.builtin.local")


@dataclass(frozen=True)
class Claim:
    """The address that a host's kubelet will be given."""

    host: str
    node_name: str
    address: str
    given: bool
    """Whether it is the inventory's `ip`, and not that of the default route."""
    on_host: Sequence[str] = ()
    joined: bool = False
    variable: str = "ip"


Ipv6Claim = NewType("Ipv6Claim", Claim)
"""The second address of a host with both families."""
Pinged = NewType("Pinged", str)
"""The address that kubespray has the host ping."""


@dataclass(frozen=True)
class AddressOwners:
    """By address."""

    hosts: Mapping[str, Sequence[str]]
    nodes: Mapping[str, Sequence[str]] | None
    """None where the Nodes could not be read."""


@provides
def claim(host: Host, run: Run, facts: HostFacts, variables: HostVariables, joined: Joined) -> Claim:
    if variables.ansible_connection in _LOCAL:
        raise MissingError(skipped("local_connection", "the addresses that the host shows are the controller's"))
    if not (run.kubespray or given_address(variables)):
        raise MissingError(skipped("no_ip", "without kubespray and without ip, the kubelet chooses its address"))
    address, given = own_address(variables, facts.facts), bool(given_address(variables))
    variable = "ip" if families(variables)[0] == 4 else "ip6"
    return Claim(host, run.node_name(host), _normal(address), given, addresses_of(facts.facts), joined, variable)


@provides
def ipv6_claim(run: Run, first: Claim | None, facts: HostFacts | None, variables: HostVariables | None) -> Ipv6Claim:
    if not (run.kubespray and first and facts and variables):
        raise MissingError
    by_old_switch = "ipv6_stack" not in variables and variables.enable_dual_stack_networks and variables.ip6
    if families(variables) != (4, 6) and not by_old_switch:
        raise MissingError
    address = _normal(own_address(variables, facts.facts, 6))
    return Ipv6Claim(replace(first, address=address, given=bool(variables.ip6), variable="ip6"))


@provides
def pinged(kubespray: Kubespray, facts: HostFacts, variables: HostVariables) -> Pinged:
    name = kubespray.features.pinged_variable
    if not (name and variables.ping_access_ip) or variables.ignore_assert_errors:
        raise MissingError
    return Pinged(variables.access_ip if name == "access_ip" else access_address(variables, facts.facts))


def _normal(address: str) -> str:
    """As the host's facts spell it."""
    try:
        return str(ip_address(address))
    except ValueError:
        return address


@provides
def address_owners(run: Run, claims: Each[Claim], ipv6: Each[Ipv6Claim], nodes: Sequence[Node] | None) -> AddressOwners:
    by_host, by_node = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for host, each in (*claims.items(), *ipv6.items()):
        by_host[each.address].append(host)
    # Nodes speak for the hosts that have joined, which leaves those that only run etcd.
    for host in (host for host in run.inventory.group("etcd") if host not in claims):
        cached = {name.removeprefix("ansible_"): value for name, value in run.inventory.outside.facts(host).items()}
        by_host[own_address(run.planner.variables(host), cached)].append(host)
    for node in nodes or ():
        for address in node.addresses:
            by_node[address].append(node.name)
    return AddressOwners(by_host, None if nodes is None else by_node)

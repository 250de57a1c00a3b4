# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What tells a new host from every other machine of the cluster."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ....module_utils._kube.nodes import Node
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.leftovers import Leftovers
from ....module_utils._probes.host.system import Identity
from ..._engine.inputs import Each, Host, MissingError, provides
from ..run import Run
from .cluster import Joined, NodesByName
from .control_plane import ControlPlane
from .hosts import Contact
from .links import Link, addresses_of


@dataclass(frozen=True)
class Machine:
    host: str
    node_name: str
    marks: Mapping[str, str]
    """By the causes of `host.identity`."""
    addresses: tuple[str, ...] = ()
    has_joined: bool = False


@dataclass(frozen=True)
class BlankWithoutPython:
    """A host that can be asked nothing yet, and whose name is that of a Node that is not Ready."""

    node: Node


class KnownMachines:
    """Who bears each name and mark, worked out once for all hosts."""

    def __init__(self, machines: Iterable[Machine], nodes: Iterable[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.hosts: dict[str, list[str]] = defaultdict(list)
        self.bearers: dict[tuple[str, str], set[str]] = defaultdict(set)
        for node in self.nodes.values():
            self.bearers["machine_id", node.machine_id].add(node.name)
            self.bearers["product_uuid", node.product_uuid].add(node.name)
        for machine in machines:
            self.hosts[machine.node_name].append(machine.host)
            for mark in machine.marks.items():
                self.bearers[mark].add(machine.node_name)


@provides
def machine(
    host: Host,
    run: Run,
    facts: HostFacts,
    identity: Identity,
    link: Link | None,
    joined: Joined,
    found: Leftovers | None,
    required: Callable[[], Leftovers],
) -> Machine:
    # Whether the host is the Node of its name shows in its kubelet.conf.
    found = required() if joined else found
    marks = {"machine_id": identity.machine_id, "product_uuid": identity.product_uuid, "mac": link.mac if link else ""}
    has_joined = bool(found and found.kubelet_conf)
    return Machine(host, run.node_name(host) or host, marks, addresses_of(facts.facts), has_joined)


@provides
def without_python(host: Host, run: Run, contact: Contact, by_name: NodesByName | None) -> BlankWithoutPython:
    node = by_name.get(run.node_name(host)) if by_name and contact.awaits_python else None
    if node is None or node.ready:
        raise MissingError
    return BlankWithoutPython(node)


@provides
def known_machines(
    run: Run,
    nodes: Sequence[Node],
    answered: Each[HostFacts],
    seen: Each[Machine],
    links: Each[Link],
    control_plane: ControlPlane | None,
) -> KnownMachines:
    macs = {host: {"mac": links[host].mac} if host in links else {} for host in answered}
    machines = [seen.get(host) or Machine(host, run.node_name(host) or host, macs[host]) for host in answered]
    if control_plane and control_plane.link and control_plane.name not in answered:
        machines.append(Machine(control_plane.name, control_plane.node_name, {"mac": control_plane.link.mac}))
    return KnownMachines(machines, nodes)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cluster before the removal, read once, and each host's share of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NewType

from ....module_utils._checks.cluster import unread
from ....module_utils._core.findings import skipped
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.removal import model
from ....module_utils._kube.removal.model import (
    Attachment,
    Budget,
    LeavingPod,
    LocalVolume,
    Refusal,
    RemovalQuestion,
    RemovalState,
)
from ....module_utils._kube.removal.reading import PATIENCE, read_removal
from ....module_utils._kube.scheduling.placement import Placements
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.inputs import BlockedError, Each, Host, MissingError, Wanted, provides, provides_parts
from ..cluster import ClusterAccess
from ..pre_scale.links import addresses_of
from ..run import Run
from .hosts import Answers, DrainedNames

Evictions = NewType("Evictions", Mapping[str, Refusal])
"""By pod, the evictions that the API server would not carry out."""
Addresses = NewType("Addresses", frozenset[str])
"""All that the inventory, the host's facts and the fact cache give to a host."""
ClusterId = NewType("ClusterId", str)

_PARTS: dict[object, str] = {
    ClusterId: model.CLUSTER_ID,
    Evictions: model.EVICTIONS,
    Sequence[Budget]: model.BUDGETS,
    Sequence[LocalVolume]: model.VOLUMES,
    Sequence[Attachment]: model.ATTACHMENTS,
    Placements: model.PLACEMENTS,
}
_NAMES_OF_PARTS = {
    model.CLUSTER_ID: "namespace kube-system",
    model.PLACEMENTS: "pods and volumes of the other nodes",
    model.ATTACHMENTS: "volume attachments",
}
_ADDRESSES = ("access_ip", "access_ip6", "main_ip", "main_access_ip", "etcd_address", "etcd_access_address")


@dataclass(frozen=True)
class Reading:
    state: RemovalState | None
    access: ClusterAccess


@dataclass(frozen=True)
class Match:
    """A host, and the Nodes that may be its own."""

    name: str
    """The one that kubespray would drain."""
    drained: Node | None
    own: Node | None
    """The one that the host's addresses or names lead to."""
    is_elsewhere: bool = False
    """Whether the host has answered, and has none of the addresses of `drained`."""
    is_node_host: bool = True
    """Whether it is in the groups whose Nodes kubespray deletes."""
    reset_instead: Node | None = None
    """The working Node whose machine has answered in the host's place, as after an address was given out again."""


@dataclass(frozen=True)
class Leaving:
    """A host's Node and its pods."""

    node: Node
    pods: Sequence[LeavingPod]


@provides
def reading(run: Run, names: DrainedNames, wanted: Each[Wanted]) -> Reading:
    parts = tuple(part for kind, part in _PARTS.items() if any(kind in each for each in wanted.values()))
    question = RemovalQuestion(tuple(dict.fromkeys(filter(None, names.values()))), parts)
    state = run.cluster.ask(read_removal, question, seconds=PATIENCE * run.settings().probe_timeout)
    return Reading(state, run.cluster.access())


@provides
def access(read: Reading) -> ClusterAccess:
    return read.access


@provides
def removal_state(read: Reading) -> RemovalState:
    if read.state is None:
        raise BlockedError("cluster.health")
    return read.state


@provides_parts(_PARTS)
def state_part(state: RemovalState, part: str) -> object:
    if part in state.unread:
        raise MissingError(unread(f"the {_NAMES_OF_PARTS.get(part, part)}", state.unread[part]))
    return getattr(state, part)


@provides
def addresses(host: Host, run: Run, answers: Answers) -> Addresses:
    variables, answer = run.planner.variables(host), answers.get(host)
    given = (variables.attempt(name) for name in _ADDRESSES)
    cached = variables.ansible_default_ipv4.get("address"), variables.ansible_default_ipv6.get("address")
    live = addresses_of(answer.facts) if isinstance(answer, HostFacts) else ()
    return Addresses(frozenset(a for a in (*run.addresses(host), *given, *cached, *live) if a and isinstance(a, str)))


@provides
def match(host: Host, run: Run, names: DrainedNames, state: RemovalState, own: Addresses, answers: Answers) -> Match:
    nodes, name = {node.name: node for node in state.nodes}, names[host]
    drained, at_host = nodes.get(name), [node for node in state.nodes if not own.isdisjoint(node.addresses)]
    is_foreign = bool(drained and drained.addresses and drained not in at_host)
    if drained is None:
        # A Node of another host of the inventory is not this one's, even where a reused address leads to it.
        others = {each.lower() for each in run.inventory.group("all") if each != host}
        spellings = (name.lower(), host.lower(), host.lower().partition(".")[0], run.node_name(host))
        found = (*filter(None, map(nodes.get, spellings)), *at_host)
        its = (node for node in found if node.name not in others or _is_live(node, answers.get(host)))
        return Match(name, None, next(its, None))
    live = [node for node in at_host if _is_live(node, answers.get(host))]
    return Match(
        name,
        drained,
        next((node for node in at_host if node.ready), drained) if is_foreign else drained,
        is_elsewhere=is_foreign and isinstance(answers.get(host), HostFacts),
        is_node_host=not run.kubespray or "k8s_cluster" in run.inventory.groups_of(host),
        reset_instead=live[0] if live and drained not in live else None,
    )


@provides
def leaving(found: Match, state: Callable[[], RemovalState]) -> Leaving:
    if found.own != found.drained:
        raise BlockedError("remove.scope")
    if found.drained is None:
        raise MissingError(skipped("no_node", "the host has no Node"))
    return Leaving(found.drained, [pod for pod in state().pods if pod.node == found.name])


def _is_live(node: Node, answer: object) -> bool:
    """Whether the host that has answered is the machine of a Ready Node."""
    is_answer = isinstance(answer, HostFacts) and not set(node.addresses).isdisjoint(addresses_of(answer.facts))
    return node.ready and is_answer

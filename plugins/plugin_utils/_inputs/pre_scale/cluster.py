# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cluster before the scale-out, read once, and its parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import NewType

from ....module_utils._checks.cluster import unread
from ....module_utils._core.module import answer
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._kube.ipam import Ipam
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.settings import LiveSettings, Readiness
from ....module_utils._kube.state import ClusterQuestion, ClusterState
from ....module_utils._kube.tokens import ClusterInfo, Token, parse_token
from ....module_utils._probes.together import run_probes
from ..._ansible.private_modules import private_module
from ..._engine.inputs import BlockedError, Each, Host, MissingError, provides, provides_parts
from ..cluster import ClusterAccess, Scope
from ..run import Run
from .canary import CanaryToken, GivenToken
from .hosts import Candidates, Contact, ask_cluster
from .stale_nodes import is_blank

_PARTS: dict[object, str] = {
    Sequence[Node]: "nodes",
    Sequence[DaemonSet]: "daemonsets",
    LiveSettings: "settings",
    Ipam: "ipam",
    ClusterInfo: "cluster_info",
    Readiness: "readiness",
}
_ALL_BUT_NODES = tuple(part.name for part in fields(ClusterState) if part.name not in ("nodes", "unread"))

JoinedHosts = NewType("JoinedHosts", tuple[str, ...])
"""The workers in the limit that are known to have a Node, and are not blank hosts under an old one."""
Joined = NewType("Joined", bool)
"""Whether the host is one of those."""
NodesByName = NewType("NodesByName", Mapping[str, Node])


@dataclass(frozen=True)
class Reading:
    cluster: ClusterState | None
    access: ClusterAccess
    tokens: tuple[Token, ...]
    """Those that the cluster was asked about, in the order of its answers."""


@provides
def reading(run: Run, found: Candidates, given: Each[GivenToken | None], canary: CanaryToken) -> Reading:
    tokens = tuple(dict.fromkeys(filter(None, (*map(parse_token, filter(None, given.values())), canary.token))))
    cluster = ask_cluster(run, ClusterQuestion(tokens, _ALL_BUT_NODES if found.with_nodes else ()))
    if cluster and found.with_nodes:
        cluster = replace(cluster, nodes=found.with_nodes.nodes, unread=cluster.unread | found.with_nodes.unread)
    run.remote.prepare(private_module(answer, run_probes))  # while the plans are worked out
    return Reading(cluster, run.cluster.access(first_is_needed=run.kubespray is not None), tokens)


@provides
def access(read: Reading) -> ClusterAccess:
    return read.access


@provides
def cluster_state(read: Reading) -> ClusterState:
    if read.cluster is None:
        raise BlockedError("cluster.health")
    return read.cluster


@provides_parts(_PARTS)
def cluster_part(cluster: ClusterState, part: str) -> object:
    if part in cluster.unread:
        raise MissingError(unread(f"the cluster's {part.replace('_', '-')}", cluster.unread[part]))
    return getattr(cluster, part)


@provides
def joined_hosts(run: Run, contacts: Mapping[str, Contact], nodes: Sequence[Node] | None) -> JoinedHosts:
    by_name = {node.name: node for node in nodes or ()}

    def has_joined(host: str) -> bool:
        node = by_name.get(run.node_name(host))
        return node is not None and (node.ready or not is_blank(run, host, contacts[host].answer))

    return JoinedHosts(tuple(host for host in run.workers if host not in contacts or has_joined(host)))


@provides
def joined(host: Host, hosts: JoinedHosts) -> Joined:
    return Joined(host in hosts)


@provides
def scope(run: Run, joined: JoinedHosts, nodes: Callable[[], Sequence[Node]]) -> Scope:
    if run.workers:
        nodes()
    return Scope(run.inventory.limit, run.workers, joined, reconfigures=run.kubespray is not None)


@provides
def nodes_by_name(nodes: Sequence[Node] | None) -> NodesByName:
    if nodes is None:
        raise BlockedError("inventory.scope")
    return NodesByName({node.name: node for node in nodes})

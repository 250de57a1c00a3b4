# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What was observed of each node, for its checks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NewType, cast

from ....module_utils._checks.arrival import Clues
from ....module_utils._core.findings import Finding, Status, skipped
from ....module_utils._kube.arrival.model import Arrivals, Expected, NodeState
from ....module_utils._kube.arrival.use import NodeReadings
from ....module_utils._kube.snapshot import Snapshot
from ....module_utils._kube.trial.model import AUTO, Trial
from ..._engine.inputs import BlockedError, Host, Hosts, MissingError, provides, provides_parts
from ..cluster import ClusterAccess, Scope
from ..pod_plugin import PodPlugin
from .expectation import NodeSpec
from .observations import Observations
from .quarantine import Afterwards, Quarantine

NodeName = NewType("NodeName", str)
ReadyNode = NewType("ReadyNode", NodeState)
CheckMode = NewType("CheckMode", bool)
"""Whether that alone kept a smoke pod from the node."""
ReadyFindings = Annotated[Sequence[Finding], "node.ready"]


@dataclass(frozen=True)
class Tried:
    """How pods came to be tried on the node."""

    is_unasked: bool
    """As part of the playbook scale, or of the quarantine."""
    is_auto: bool
    is_held: bool
    """Whether the node leaves the quarantine if it passes. Then what could not be tried must not pass."""


@dataclass(frozen=True)
class Snapshots:
    before: Snapshot
    after: Snapshot


@provides
def subjects(observed: Observations, seen: Callable[[], Arrivals]) -> Hosts:
    if observed.access or not observed.unfit:
        seen()
    return Hosts((*observed.subjects.values(), *observed.unfit))


@provides
def scope(observed: Observations) -> Scope:
    if observed.access or observed.unfit:
        raise MissingError
    return Scope(observed.limit)


@provides_parts(
    {
        ClusterAccess: "access",
        Expected: "expected",
        NodeReadings: "readings",
        Trial: "trial",
        PodPlugin: "plugin",
        Quarantine: "quarantine",
    }
)
def observed_part(observed: Observations, part: str) -> object:
    if getattr(observed, part) is None:
        raise MissingError
    return getattr(observed, part)


@provides
def arrivals(observed: Observations) -> Arrivals:
    if observed.seen:
        return observed.seen
    if observed.access or not observed.unfit:
        raise BlockedError("cluster.health" if observed.access else "inventory.scope")
    raise MissingError


@provides
def node_names(observed: Observations) -> Mapping[str, NodeName]:
    return {host: NodeName(name) for name, host in observed.subjects.items()}


@provides
def node_name(host: Host, observed: Observations, by_host: Mapping[str, NodeName]) -> NodeName:
    if host in observed.unfit:
        raise observed.unfit[host]
    return by_host[host]


@provides
def node_state(name: NodeName | None, seen: Callable[[], Arrivals]) -> NodeState:
    if name is None or name not in seen().nodes:
        raise BlockedError("node.registered")
    return seen().nodes[name]


@provides
def ready_node(state: NodeState, ready: ReadyFindings) -> ReadyNode:
    if why_not_ready(ready):
        raise BlockedError("node.ready")
    return ReadyNode(state)


@provides
def clues(name: NodeName, observed: Observations) -> Clues:
    return observed.clues.get(name, Clues())


@provides
def node_spec(name: NodeName, observed: Observations) -> NodeSpec:
    return observed.specs.get(name, NodeSpec())


@provides
def check_mode(name: NodeName, observed: Observations) -> CheckMode:
    return CheckMode(name in observed.spared)


@provides
def tried(name: NodeName, observed: Observations) -> Tried:
    if name not in observed.tried:
        raise MissingError
    return Tried(
        name in observed.unasked, observed.tried[name] == AUTO, name in observed.quarantine.wanted & observed.unasked
    )


@provides
def afterwards(name: NodeName, held: Quarantine) -> Afterwards:
    if not (held.afterwards and name in held.awaited and name in held.afterwards.seen.nodes):
        raise MissingError
    return held.afterwards


@provides
def snapshots(observed: Observations, seen: Callable[[], Arrivals]) -> Snapshots:
    if observed.before is None:
        raise MissingError(skipped("no_snapshot", "only the playbook scale sees the cluster before the scale-out"))
    seen()
    return Snapshots(observed.before, cast("Snapshot", observed.after))


def why_not_ready(ready: Sequence[Finding]) -> Finding | None:
    return next((each for each in ready if each.status is Status.FAIL), None)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The nodes that are expected, and what the cluster shows of their arrival. Times are by the API server's clock."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Dict, Optional, Tuple

from ..api import Failure
from ..daemonsets import DaemonSet, Taint
from ..nodes import Node
from ..pods import Pod

LEASES = "kube-node-lease"


@dataclass(frozen=True)
class Expected:
    """Either names, or a selector and a count."""

    names: Tuple[str, ...] = ()
    selector: str = ""
    count: int = 0
    addresses: Dict[str, str] = field(default_factory=dict)
    """The hosts' addresses, by node name, to recognise one that has joined under another name."""
    settle_time: float = 0.0


@dataclass(frozen=True)
class Condition:
    type: str
    status: str
    reason: str = ""
    message: str = ""


@dataclass(frozen=True)
class NodeState:
    node: Node
    readiness: Optional[Condition] = None
    changed: str = ""
    """The lastTransitionTime of its readiness, as the node wrote it."""
    since: float = 0.0
    """When its readiness last changed."""
    heartbeat: float = 0.0
    pressures: Tuple[Condition, ...] = ()
    labels: Dict[str, str] = field(default_factory=dict)
    taints: Tuple[Taint, ...] = ()
    cordoned: bool = False


@dataclass(frozen=True)
class Lease:
    renewed: float
    duration: float


class Decision(Enum):
    PENDING = "pending"
    APPROVED = "approved"
    """But not signed yet."""
    ISSUED = "issued"
    DENIED = "denied"
    FAILED = "failed"


@dataclass(frozen=True)
class Request:
    """A kubelet's CertificateSigningRequest."""

    name: str
    node: str
    decision: Decision
    serving: bool = False
    created: float = 0.0
    decided: float = 0.0
    requester: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Agent:
    """A DaemonSet, and how it fares in the whole cluster."""

    daemonset: DaemonSet
    desired: int = 0
    ready: int = 0


@dataclass(frozen=True)
class Arrivals:
    """The dicts have the keys of a Replica."""

    now: float = 0.0
    version: str = ""
    nodes: Dict[str, NodeState] = field(default_factory=dict)
    leases: Dict[str, Lease] = field(default_factory=dict)
    requests: Dict[str, Request] = field(default_factory=dict)
    agents: Dict[str, Agent] = field(default_factory=dict)
    pods: Dict[str, Pod] = field(default_factory=dict)
    versions: Dict[str, str] = field(default_factory=dict)
    """For each of the five lists, where its watch can go on."""
    unread: Dict[str, Failure] = field(default_factory=dict)
    """The lists that the server refuses."""
    outage: Optional[Failure] = None
    """Why all this may be out of date."""

    def names(self, expected: Expected) -> Tuple[str, ...]:
        return expected.names or tuple(sorted(self.nodes))

    def lease(self, node: str) -> Lease | None:
        return self.leases.get(f"{LEASES}/{node}")

    def request(self, node: str, *, serving: bool = False) -> Request | None:
        """The node's latest."""
        return self._latest_requests.get((node, serving))

    def pod(self, node: str, agent: Agent) -> Pod | None:
        return self._agent_pods.get((node, str(agent.daemonset)))

    @cached_property
    def _latest_requests(self) -> dict[tuple[str, bool], Request]:
        ordered = sorted(self.requests.values(), key=lambda each: (each.created, each.decision is Decision.ISSUED))
        return {(each.node, each.serving): each for each in ordered}

    @cached_property
    def _agent_pods(self) -> dict[tuple[str, str], Pod]:
        """During a rollout a node has two, of which the Ready one counts."""
        ordered = sorted(self.pods.values(), key=lambda each: each.ready)
        return {(each.node, f"{each.namespace}/{each.daemonset}"): each for each in ordered}

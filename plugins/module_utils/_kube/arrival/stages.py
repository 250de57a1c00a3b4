# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How far a node has come. The wait and the checks share these rules, so that they cannot disagree."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Collection

from .model import Agent, Arrivals, Decision, Expected, NodeState, Request
from .quarantine import TAINT_KEY

if TYPE_CHECKING:
    from ..daemonsets import Taint
    from ..pods import Pod

_NODE_GRACE = 40
_RETRY = 60
"""A live kubelet asks again sooner than this after a denial, so an older one is of an earlier attempt."""
_START_UP_TAINTS = (
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/network-unavailable",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cluster.x-k8s.io/uninitialized",
    "karpenter.sh/unregistered",
    "cni.istio.io/not-ready",
)
_START_UP_PREFIXES = (
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "readiness.k8s.io/",
)


class Stage(Enum):
    """In the order of a join."""

    ABSENT = "not registered"
    REQUESTED = "waiting for a certificate"
    DENIED = "certificate denied"
    MISNAMED = "joined under another name"
    SILENT = "kubelet silent"
    NOT_READY = "not Ready"
    SETTLING = "settling"
    AGENTS = "DaemonSet pods starting"
    TAINTED = "start-up taint left"
    SERVING = "serving certificate pending"
    DONE = "done"

    @property
    def final(self) -> bool:
        return self in (Stage.DENIED, Stage.MISNAMED, Stage.DONE)

    @property
    def registered(self) -> bool:
        return self not in (Stage.ABSENT, Stage.REQUESTED, Stage.DENIED, Stage.MISNAMED)


def stage_of(name: str, seen: Arrivals, expected: Expected, awaited: Collection[Stage] = ()) -> Stage:
    """Of the stages after SETTLING, only those in `awaited` hold a node back."""
    state = seen.nodes.get(name)
    if state is None:
        return _before_registration(name, seen, expected)
    if is_silent(state, seen):
        return Stage.SILENT
    if not state.node.ready or state.pressures:
        return Stage.NOT_READY
    if max(seen.now - state.since, 0) < expected.settle_time:
        return Stage.SETTLING
    if Stage.AGENTS in awaited and not all(
        works(seen.pod(name, agent), seen, expected) or broken_everywhere(agent, seen)
        for agent in agents_of(state, seen)
    ):
        return Stage.AGENTS
    if Stage.TAINTED in awaited and overdue_taints(state, seen):
        return Stage.TAINTED
    serving = seen.request(name, serving=True)
    if Stage.SERVING in awaited and serving and serving.decision in (Decision.PENDING, Decision.APPROVED):
        return Stage.SERVING
    return Stage.DONE


def _before_registration(name: str, seen: Arrivals, expected: Expected) -> Stage:
    request = seen.request(name)
    if other_name(name, seen, expected):
        return Stage.MISNAMED
    if request is None or request.decision is Decision.ISSUED:
        return Stage.ABSENT
    if request.decision in (Decision.DENIED, Decision.FAILED):
        return Stage.DENIED if seen.now - request.decided < _RETRY else Stage.ABSENT
    return Stage.REQUESTED


def other_name(name: str, seen: Arrivals, expected: Expected) -> str:
    """The live Node that has this host's address. A dead one may be of a host that had the address before."""
    address = expected.addresses.get(name)
    found = (state for state in seen.nodes.values() if address in state.node.addresses) if address else ()
    # Its lease is not watched, and a healthy kubelet writes its status only every five minutes.
    return next((each.node.name for each in found if each.node.name not in expected.names and not _is_lost(each)), "")


def _is_lost(state: NodeState) -> bool:
    return state.readiness is None or state.readiness.status == "Unknown"


def silence_of(state: NodeState, seen: Arrivals) -> float:
    """Seconds since the kubelet's last sign of life. Until it has a lease, that is the status that it registered."""
    lease = seen.lease(state.node.name)
    return max(seen.now - (lease.renewed if lease else state.heartbeat), 0)


def is_silent(state: NodeState, seen: Arrivals) -> bool:
    """A kubelet renews its lease four times in its duration, while the Node stays Ready for more than all of it."""
    if _is_lost(state):
        return True
    lease = seen.lease(state.node.name)
    return "leases" not in seen.unread and silence_of(state, seen) > (lease.duration / 2 if lease else _NODE_GRACE)


def is_start_up(taint: Taint) -> bool:
    """Cilium and several CSI drivers share the ending."""
    return (
        taint.key in _START_UP_TAINTS
        or taint.key.startswith(_START_UP_PREFIXES)
        or taint.key.endswith("/agent-not-ready")
    )


def overdue_taints(state: NodeState, seen: Arrivals) -> list[Taint]:
    """Its start-up taints, but for those of a DaemonSet that the quarantine holds back."""
    held = [agent.daemonset for agent in held_back(state, seen)]
    awaited = [each for daemonset in held for each in daemonset.tolerations if each.key]
    start_up = filter(is_start_up, state.taints)
    return [taint for taint in start_up if not any(each.tolerates(taint) for each in awaited)]


def held_back(state: NodeState, seen: Arrivals) -> list[Agent]:
    """The DaemonSets that only the quarantine keeps off the node."""
    if all(each.key != TAINT_KEY for each in state.taints):
        return []
    free = replace(state, taints=tuple(each for each in state.taints if each.key != TAINT_KEY))
    return [agent for agent in agents_of(free, seen) if not _belongs(agent, state)]


def agents_of(state: NodeState, seen: Arrivals) -> list[Agent]:
    """The DaemonSets that belong on the node."""
    return [] if "pods" in seen.unread else [agent for agent in seen.agents.values() if _belongs(agent, state)]


def _belongs(agent: Agent, state: NodeState) -> bool:
    """Start-up taints only delay its pod."""
    taints = (each for each in state.taints if not is_start_up(each))
    return agent.daemonset.lands_on(state.node.name, state.labels, taints)


def works(pod: Pod | None, seen: Arrivals, expected: Expected) -> bool:
    """Without a readiness probe, a container that crashes is Ready for a moment after each start, the first too."""
    if pod is None or not pod.ready:
        return False
    return pod.started is None or max(seen.now - pod.started, 0) >= expected.settle_time


def broken_everywhere(agent: Agent, seen: Arrivals) -> bool:
    """Whether the DaemonSet belongs on old nodes too, and works on no node at all."""
    return not agent.ready and agent.desired > sum(_belongs(agent, state) for state in seen.nodes.values())


def unanswered(seen: Arrivals) -> list[Request]:
    """The latest request of each kubelet that has no certificate."""
    latest = (seen.request(node) for node in sorted({each.node for each in seen.requests.values()}))
    return [each for each in latest if each and each.decision is not Decision.ISSUED and each.node not in seen.nodes]

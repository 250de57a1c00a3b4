# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the expected nodes have registered and are Ready; if not, where each one stopped."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Optional, Sequence, Tuple

from .._core.durations import spoken
from .._core.findings import Finding, Status, check, passed, problem
from .._kube.arrival.model import Arrivals, Decision, Expected, NodeState, Request
from .._kube.arrival.stages import Stage, other_name, silence_of, stage_of, unanswered
from .._kube.arrival.symptoms import symptom_in
from .cluster import unread

_SHOWN = 4
_PRESSURE_FIXES = {
    "MemoryPressure": ("memory_pressure", "free memory on the host, or lower its reservations and eviction_hard"),
    "DiskPressure": ("disk_pressure", "free space and inodes under /var/lib/kubelet and the runtime's directory"),
    "PIDPressure": ("pid_pressure", "end the processes that use up the host's ids, or raise kernel.pid_max"),
    "NetworkUnavailable": ("network_unavailable", "get the network plugin's pod, or the cloud's route, working there"),
}


@dataclass(frozen=True)
class Clues:
    """What explains a node's failure. It can change a finding's cause, and never its status."""

    events: Tuple[str, ...] = ()
    journal: Tuple[str, ...] = ()
    fault: Optional[Finding] = None
    """What is wrong on the host itself."""
    unseen: str = ""
    """Why the host could not be looked at."""


def stopped(cause: str, root: str, detail: str, fix: str) -> Finding:
    """A failure that later checks fold under."""
    return problem(Status.FAIL, cause, f"{root}: {detail}" if detail else root, fix=fix, root=root)


@check(
    "node.registered",
    "Each expected node exists.",
    fix="Fix the link that the finding names (the kubelet, its way to the API, the token or the certificate "
    "request), and join again. `journalctl -u kubelet` on the host says more.",
)
def registered(name: str | None, seen: Arrivals, expected: Expected, clues: Clues) -> Iterator[Finding]:
    """With no name, it is about the number of nodes that match the selector."""
    if name is None:
        yield _counted(seen, expected)
    elif name in seen.nodes:
        yield passed("the Node exists")
    else:
        yield _with_evidence(_absence(name, seen, expected, clues), stage_of(name, seen, expected), clues)


@check(
    "node.ready",
    "The node is Ready, has been for a moment, renews its lease and is under no pressure.",
    fix="Get the kubelet, the runtime and the network plugin running on the host, or free the memory, disk or process "
    "ids that it lacks. `kubectl describe node` says more.",
)
def ready(state: NodeState, seen: Arrivals, expected: Expected, clues: Clues) -> Iterator[Finding]:
    stage = stage_of(state.node.name, seen, expected)
    if stage is Stage.SILENT:
        yield _with_evidence(clues.fault or _silence(state, seen), stage, clues)
    elif stage is Stage.NOT_READY:
        yield _with_evidence(_pressure(state) if state.node.ready else _not_ready(state, clues), stage, clues)
    elif stage is Stage.SETTLING:
        detail = f"less than the settling time of {spoken(expected.settle_time)} before the deadline"
        fix = "run this again; if it recurs the node is flapping, and its kubelet's journal says why"
        yield _with_evidence(stopped("not_settled", "the node has only just become Ready", detail, fix), stage, clues)
    elif "leases" in seen.unread:
        yield unread("the nodes' leases", seen.unread["leases"])
    else:
        yield passed("the node is Ready")


def _with_evidence(finding: Finding, stage: Stage, clues: Clues) -> Finding:
    lines = [*clues.events, *clues.journal][-_SHOWN:]
    lines += [f"(the host could not be looked at: {clues.unseen})"] if clues.unseen else []
    return replace(finding, evidence={"stage": stage.name.lower(), **({"excerpt": lines} if lines else {})})


def _counted(seen: Arrivals, expected: Expected) -> Finding:
    found = f"the selector {expected.selector} matches {len(seen.nodes)} of {expected.count} expected nodes"
    if len(seen.nodes) >= expected.count:
        return passed(found)
    fix = "check the selector with `kubectl get nodes --show-labels`, and read the missing machines' boot logs"
    lines = [f"{each.name} of {each.node} is {each.decision.value}" for each in unanswered(seen)]
    evidence = {"excerpt": [f"certificate request {line}" for line in lines[:_SHOWN]]} if lines else {}
    return replace(problem(Status.FAIL, "too_few", found, fix=fix), evidence=dict(evidence))


def _absence(name: str, seen: Arrivals, expected: Expected, clues: Clues) -> Finding:
    if other := other_name(name, seen, expected):
        return misnamed(name, other)
    request = seen.request(name)
    if request and request.decision is not Decision.ISSUED:
        # A request outlives the attempt that made it, and a kubelet that is stopped has no use for its approval.
        return clues.fault or _uncertified(request)
    if clues.fault:
        return clues.fault
    if request:
        fix = "restart the kubelet, as it registers only when it starts; if that fails, its journal says why"
        return stopped("not_registering", "the kubelet got its certificate, but there is no Node", "", fix)
    detail = "" if "requests" in seen.unread else "no kubelet has lately asked for a certificate in its name"
    fix = "on the host, read `journalctl -u kubelet`; if it never joined, run scale.yml or `kubeadm join --v=5`"
    return stopped("not_seen", "there is no such Node", detail, fix)


def misnamed(name: str, other: str) -> Finding:
    fix = f"set kube_override_hostname to {other}; or delete that Node, reset the host and join it again"
    return stopped("other_name", "the host has joined under another name", f"{other}, not {name}", fix)


def _uncertified(request: Request) -> Finding:
    name, reason = request.name, request.reason or "no reason given"
    if request.decision is Decision.PENDING:
        fix = (
            f"if it is this host's: kubectl certificate approve {name}. It is approved automatically only while"
            " kube-controller-manager runs, and the token's group is in kubeadm:node-autoapprove-bootstrap"
        )
        detail = f"{name}, from {request.requester}"
        return stopped("csr_pending", "the kubelet's certificate request is not approved", detail, fix)
    if request.decision is Decision.DENIED:
        fix = f"`kubectl get csr {name} -o yaml` shows who denied it; satisfy that approver, and join the host again"
        return stopped("csr_denied", "the kubelet's certificate request was denied", f"{name}: {reason}", fix)
    fix = "check that kube-controller-manager runs with its --cluster-signing flags; its log says more"
    detail = f"{name}: {reason}" if request.decision is Decision.FAILED else name
    return stopped("csr_unsigned", "the kubelet's certificate request is approved, but not signed", detail, fix)


def _silence(state: NodeState, seen: Arrivals) -> Finding:
    fix = "on the host: systemctl status kubelet; if it runs, check its way to the API server"
    if state.readiness is None:
        return stopped("kubelet_silent", "the kubelet has never reported", "", fix)
    detail = f"its last heartbeat was {spoken(silence_of(state, seen))} ago"
    return stopped("kubelet_silent", "the kubelet has stopped reporting", detail, fix)


def _pressure(state: NodeState) -> Finding:
    first = state.pressures[0]
    cause, fix = _PRESSURE_FIXES[first.type]
    kinds = " and ".join(each.type for each in state.pressures)
    return stopped(cause, f"the node reports {kinds}", first.message or first.reason, fix)


def _not_ready(state: NodeState, clues: Clues) -> Finding:
    said = (state.readiness.message or state.readiness.reason) if state.readiness else ""
    sources: Sequence[Sequence[str]] = ((said,), clues.events, clues.journal)
    if symptom := next(filter(None, map(symptom_in, sources)), None):
        return stopped(symptom.cause, f"NotReady, as {symptom.meaning}", said, symptom.fix)
    fix = "`kubectl describe node` and the host's `journalctl -u kubelet` say more"
    return stopped("not_ready", f"NotReady: {said or 'no reason given'}", "", fix)

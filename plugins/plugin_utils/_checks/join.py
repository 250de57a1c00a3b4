# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the nodes that are expected have come in.

Each problem's evidence has a `kind` and a `name`, which become the labels of its metric. Where an object belongs to
a pool, the name is the pool's: machines that are replaced every few minutes would never outlast an alert's `for`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...module_utils._core.durations import spoken
from ...module_utils._core.findings import Finding, Status, check, passed, problem, skipped
from ...module_utils._core.wording import counted
from ...module_utils._kube.api import Failure
from ...module_utils._kube.arrival.model import Decision, Request
from ...module_utils._kube.watch.model import (
    MACHINE,
    MACHINE_POOL,
    NODE_CLAIM,
    NODES,
    REQUESTS,
    Kind,
    Step,
    Waiting,
    Watch,
    resource,
)

_YOUTH = 3600
"""A node that stops being Ready later in its life has joined, and is a matter for other alerts."""

_ON_THE_MACHINE = (
    "on the machine, read /var/log/cloud-init-output.log and `journalctl -u kubelet`; "
    "usually its bootstrap token or login is refused, or it cannot reach the API server"
)
_STEPS = {
    Step.BOOTSTRAP_DATA: ("has no bootstrap data", "see the bootstrap provider's log, and `{describe}`"),
    Step.INSTANCE: ("has no instance", "check the provider's quota, capacity and credentials; see `{describe}`"),
    Step.REGISTRATION: ("has an instance but no Node", _ON_THE_MACHINE),
    Step.INITIALIZATION: (
        "has a Node that takes no pods",
        "repair the agent that should remove the start-up taint or offer the resource; see `{describe}`",
    ),
}
_UNREAD_FIXES = {
    "forbidden": "grant the rights in the collection's roles/join_watch/files/rbac.yml",
    "unsupported_version": "use a release of that controller and of this collection that share an API version",
}


@check(
    "join.missing",
    "Every inventory host, NodeClaim, Machine and MachinePool replica has registered as a Node.",
    fix="For an inventory host, run `pre_scale` with `--limit` on it. For a machine, read its cloud-init and kubelet "
    "logs; if it has no instance, check the provider's quota and the bootstrap provider's log.",
)
def missing(watch: Watch, grace: float, expected: int, absent_hosts: Sequence[str]) -> Iterator[Finding]:
    """`expected` counts the inventory's hosts, of which `absent_hosts` have no Node."""
    if not expected:
        yield skipped("no_inventory", "no host is in kube_node or kube_control_plane", subject="inventory")
    elif NODES in watch.unread:
        yield unread(NODES, watch.unread[NODES])
    elif absent_hosts:
        message = "the host is in the inventory, but the cluster has no Node for it"
        fix = (
            "run scaleguard.kube.pre_scale with --limit on it to learn what stops the join, such as an expired token; "
            "or take it out of the inventory"
        )
        yield replace(problem(Status.FAIL, "no_node", message, fix=fix, kind="host"), hosts=tuple(absent_hosts))
    else:
        yield passed(f"the cluster has a Node for the inventory's {counted(expected, 'host')}", subject="inventory")
    for kind in (NODE_CLAIM, MACHINE, MACHINE_POOL):
        yield from _registered(watch, kind, grace)


def _registered(watch: Watch, kind: Kind, grace: float) -> Iterator[Finding]:
    if not watch.has_read(resource(kind)):
        yield not_seen(watch, resource(kind))
        return
    waiting = [each for each in watch.waiting if each.ref.kind == kind and each.step is not Step.INITIALIZATION]
    overdue = [each for each in waiting if watch.now - each.since >= grace]
    yield from (_overdue(each, watch.now) for each in overdue)
    if not overdue:
        message = f"no {kind.name} has waited {spoken(grace)} for a Node"
        yield passed(message, subject=resource(kind), on_their_way=len(waiting))


def _overdue(waiting: Waiting, now: float) -> Finding:
    ref, age, (state, fix) = waiting.ref, now - waiting.since, _STEPS[waiting.step]
    if ref.kind == MACHINE_POOL:
        state = f"has Nodes for {waiting.joined} of {counted(waiting.wanted, 'replica')}; the next one {state}"
    instance = f" ({waiting.instance})" if waiting.instance else ""
    return problem(
        Status.FAIL,
        waiting.step.value,
        with_reason(f"{ref}{instance} {state} after {spoken(age)}", waiting.said),
        fix=fix.format(describe=ref.kubectl("describe")),
        subject=str(ref),
        kind=ref.kind.name,
        name=waiting.owner,
        seconds=round(age),
    )


@check(
    "join.stuck",
    "No kubelet's certificate request stays unanswered, and no young node stays NotReady.",
    fix="Restore approval with `kubeadm init phase bootstrap-token`, and see that kube-controller-manager signs; "
    "delete the request of a machine that is gone. For a node, read `kubectl describe node`.",
)
def stuck(watch: Watch, grace: float) -> Iterator[Finding]:
    requests = [_unanswered(each, watch.now) for each in watch.requests if watch.now - each.created >= grace]
    yield from requests or [settled(watch, REQUESTS, f"no kubelet has waited {spoken(grace)} for its certificate")]
    nodes = [
        problem(
            Status.FAIL,
            "not_ready",
            with_reason(f"the new node {each.node} has not been Ready for {spoken(watch.now - each.since)}", each.said),
            fix=f"see `kubectl describe node {each.node}`; scaleguard.kube.post_scale also reads the host's journals",
            subject=f"Node {each.node}",
            kind="Node",
            name=each.node,
        )
        for each in watch.unready
        if watch.now - each.since >= grace and each.since - each.created < _YOUTH
    ]
    nodes += [
        _overdue(each, watch.now)
        for each in watch.waiting
        if each.step is Step.INITIALIZATION and watch.now - each.since >= grace
    ]
    yield from nodes or [settled(watch, NODES, f"no young node has been NotReady for {spoken(grace)}")]


def _unanswered(request: Request, now: float) -> Finding:
    gone = f"if that machine is gone, `kubectl delete csr {request.name}`"
    cause, state, fix = {
        Decision.PENDING: (
            "csr_pending",
            "is not approved",
            "restore automatic approval with `kubeadm init phase bootstrap-token` on a control-plane host",
        ),
        Decision.APPROVED: (
            "csr_unsigned",
            "is approved but not signed",
            "see that kube-controller-manager runs, with --cluster-signing-key-file",
        ),
        Decision.DENIED: ("csr_denied", "was denied", "correct what its approver objects to, and join again"),
        Decision.FAILED: ("csr_failed", "could not be signed", "see kube-controller-manager's log, and join again"),
    }[request.decision]
    node = request.node or request.requester
    message = f"the request {request.name} for {node}, filed {spoken(now - request.created)} ago, {state}"
    said = "" if request.decision is Decision.APPROVED else request.reason
    subject = f"CertificateSigningRequest {request.name}"
    return problem(
        Status.FAIL, cause, with_reason(message, said), fix=f"{fix}; {gone}", subject=subject, kind="Node", name=node
    )


def with_reason(message: str, said: str) -> str:
    return f"{message}: {said}" if said else message


def settled(watch: Watch, part: str, message: str) -> Finding:
    """For a part in which nothing is wrong: a pass only if it was read."""
    return passed(message, subject=part) if watch.has_read(part) else not_seen(watch, part)


def not_seen(watch: Watch, part: str) -> Finding:
    if part in watch.unread:
        return unread(part, watch.unread[part])
    return skipped("not_served", f"the cluster does not serve {part}", subject=part)


def unread(what: str, failure: Failure) -> Finding:
    fix = _UNREAD_FIXES.get(failure.cause, "see that the API server is healthy, or raise scaleguard_probe_timeout")
    message, root = f"{what} could not be read: {failure.message}", f"part of the cluster: {failure.cause}"
    return problem(Status.UNKNOWN, failure.cause, message, fix=fix, subject=what, root=root)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether nodes that have started to join get through."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._kube.arrival.model import Decision, Request
from ....module_utils._kube.watch.model import NODES, REQUESTS, Step, Watch
from ..._engine.checks import check
from ..._inputs.join_watch.watch import Grace
from ._wording import overdue_finding, settled, with_reason

_YOUTH = 3600
"""A node that stops being Ready later in its life has joined, and is a matter for other alerts."""


@check(
    "join.stuck",
    "No kubelet's certificate request stays unanswered, and no young node stays NotReady.",
    fix="Restore approval with `kubeadm init phase bootstrap-token`, and see that kube-controller-manager signs; "
    "delete the request of a machine that is gone. For a node, read `kubectl describe node`.",
)
def stuck(watch: Watch, grace: Grace) -> Iterator[Finding]:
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
        overdue_finding(each, watch.now)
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

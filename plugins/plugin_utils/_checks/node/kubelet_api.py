# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the API server reaches a Ready node's kubelet."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._checks.arrival import Clues
from ....module_utils._checks.cluster import unread
from ....module_utils._core.excerpts import quoted
from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._kube.api import Failure
from ....module_utils._kube.arrival.model import Arrivals, Decision
from ....module_utils._kube.arrival.use import LATE, NodeReadings
from ..._engine.checks import check
from ..._inputs.post_scale.nodes import ReadyNode

_FIRST_SCRAPE = 120
"""metrics-server needs two scrapes of a node, by default a minute apart."""
_PORT = "open TCP 10250 on the node to the control plane, in its firewall and security group"
_KUBELET_FAULTS = (
    ("dns", r"lookup \S+.*(no such host|misbehaving)", "put InternalIP first in kubelet_preferred_address_types"),
    ("tls", r"x509:|tls: ", "give the kubelet a serving certificate that the API server trusts"),
    ("auth", r"answered 40[13]", "give the kubelet the cluster's CA as clientCAFile, and webhook authorization"),
    ("refused", r"connection refused|connection reset|no route to host", f"start the kubelet, or {_PORT}"),
    ("timeout", r"no answer|timeout|timed out|deadline exceeded", _PORT),
)


@check(
    "node.kubelet_api",
    "The API server reaches the node's kubelet, as kubectl logs and exec need.",
    fix="Open TCP 10250 on the node to the control plane, and approve the kubelet's request for a serving "
    "certificate. For a name that does not resolve, put InternalIP first in `kubelet_preferred_address_types`.",
)
def kubelet_api(state: ReadyNode, seen: Arrivals, readings: NodeReadings, clues: Clues) -> Iterator[Finding]:
    name = state.node.name
    failure, request = readings.nodes[name].kubelet, seen.request(name, serving=True)
    if request and request.decision is not Decision.ISSUED:
        # A kubelet that answers has a certificate, and is asking for its next.
        message = f"the kubelet's request for a serving certificate, {request.name}, is {request.decision.value}"
        fix = f"these need an approver: run kubelet-csr-approver, or kubectl certificate approve {request.name}"
        yield problem(Status.FAIL if failure else Status.WARN, "serving_csr", message, fix=fix)
    elif failure:
        yield _no_answer(failure, clues)
    elif "requests" in seen.unread:
        yield unread("the certificate requests", seen.unread["requests"])
    elif name in readings.unmeasured and seen.now - state.since > _FIRST_SCRAPE:
        fix = "read metrics-server's log; it must reach TCP 10250 on the node from the pod network"
        yield problem(Status.WARN, "no_metrics", "the metrics API has the old nodes, but not this one", fix=fix)
    else:
        yield passed("the API server reaches the kubelet")


def _no_answer(failure: Failure, clues: Clues) -> Finding:
    # The API server's own refusal names the resource; a kubelet's does not put it this way.
    if failure.cause in (LATE, "unreachable", "rate_limited") or 'cannot get resource "nodes/proxy"' in failure.message:
        return unread("the kubelet's health", failure)
    # A kubelet asks the API server whether to let a request in, so it refuses all while it cannot reach that.
    if clues.fault and (clues.fault.cause != "api_unreachable" or "Authorization error" in failure.message):
        return replace(clues.fault, evidence={"excerpt": list(clues.journal)})
    known = ((cause, fix) for cause, pattern, fix in _KUBELET_FAULTS if re.search(pattern, failure.message))
    cause, fix = next(known, ("no_answer", _PORT))
    said = "the request timed out" if failure.cause == "timeout" else quoted(failure.message)
    message = f"the API server cannot reach the kubelet, so kubectl logs and exec will fail: {said}"
    return problem(Status.FAIL, cause, message, fix=fix)

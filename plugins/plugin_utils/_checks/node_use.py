# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a Ready node can be used: its kubelet answers, and an ordinary pod works on it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._checks.arrival import Clues
from ...module_utils._checks.cluster import unread
from ...module_utils._core.excerpts import quoted
from ...module_utils._core.findings import Finding, Status, check, passed, problem, skipped
from ...module_utils._kube.api import Failure
from ...module_utils._kube.arrival.model import Arrivals, Decision, NodeState
from ...module_utils._kube.arrival.smoke import NAMESPACE, NO_DNS, NO_SERVICE, NO_TOOL, Smoke
from ...module_utils._kube.arrival.use import LATE, NodeReadings
from ...module_utils._kube.pods import Pod
from .node_agents import pod_trouble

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
_EXITS = {
    NO_SERVICE: (
        "service_unreachable",
        "a pod starts, but cannot reach the Service kubernetes",
        f"read the log of kube-proxy (or what replaces it) on the node, and the network policies in {NAMESPACE}",
    ),
    NO_DNS: (
        "dns",
        "a pod reaches the API's Service, but cannot resolve its name",
        "let pod traffic pass between this node and those of the DNS pods, and check the kubelet's clusterDNS",
    ),
}


@check(
    "node.kubelet_api",
    "The API server reaches the node's kubelet, as kubectl logs and exec need.",
    fix="Open TCP 10250 on the node to the control plane, and approve the kubelet's request for a serving "
    "certificate. For a name that does not resolve, put InternalIP first in `kubelet_preferred_address_types`.",
)
def kubelet_api(state: NodeState, seen: Arrivals, inspection: NodeReadings, clues: Clues) -> Iterator[Finding]:
    name = state.node.name
    failure, request = inspection.nodes[name].kubelet, seen.request(name, serving=True)
    if request and request.decision is not Decision.ISSUED:
        # A kubelet that answers has a certificate, and is asking for its next.
        message = f"the kubelet's request for a serving certificate, {request.name}, is {request.decision.value}"
        fix = f"these need an approver: run kubelet-csr-approver, or kubectl certificate approve {request.name}"
        yield problem(Status.FAIL if failure else Status.WARN, "serving_csr", message, fix=fix)
    elif failure:
        yield _no_answer(failure, clues)
    elif "requests" in seen.unread:
        yield unread("the certificate requests", seen.unread["requests"])
    elif name in inspection.unmeasured and seen.now - state.since > _FIRST_SCRAPE:
        fix = "read metrics-server's log; it must reach TCP 10250 on the node from the pod network"
        yield problem(Status.WARN, "no_metrics", "the metrics API has the old nodes, but not this one", fix=fix)
    else:
        yield passed("the API server reaches the kubelet")


def _no_answer(failure: Failure, clues: Clues) -> Finding:
    # The API server's own refusal names the resource; a kubelet's does not put it this way.
    if failure.cause in (LATE, "unreachable", "rate_limited") or 'cannot get resource "nodes/proxy"' in failure.message:
        return unread("the kubelet's health", failure)
    if clues.fault and clues.fault.cause != "api_unreachable":
        return replace(clues.fault, evidence={"excerpt": list(clues.journal)})
    known = ((cause, fix) for cause, pattern, fix in _KUBELET_FAULTS if re.search(pattern, failure.message))
    cause, fix = next(known, ("no_answer", _PORT))
    said = "the request timed out" if failure.cause == "timeout" else quoted(failure.message)
    message = f"the API server cannot reach the kubelet, so kubectl logs and exec will fail: {said}"
    return problem(Status.FAIL, cause, message, fix=fix)


@check(
    "node.smoke",
    "A pod starts on the node's pod network, reaches the API's Service and resolves its name.",
    fix="Repair the network plugin, kube-proxy or the way to cluster DNS on that node. Set `scaleguard_smoke_image` "
    "to an image that it can pull, with sh, nc and nslookup.",
)
def smoke(node: str | None, tried: Smoke | None, inspection: NodeReadings, *, check_mode: bool) -> Iterator[Finding]:
    """With no node, it is about the removal of the pods. `check_mode` is whether that alone kept a pod from it."""
    if node is None:
        yield from _left_behind(tried.left) if tried and tried.left else ()
    elif tried and node in tried.refused:
        message = f"the smoke pod could not be created: {quoted(tried.refused[node].message)}"
        fix = f"allow the pod in the namespace {NAMESPACE} (docs/security.md), or unset scaleguard_smoke_image"
        yield problem(Status.UNKNOWN, "pod_refused", message, fix=fix)
    elif tried and node in tried.pods:
        yield _outcome(tried.pods[node], tried)
    elif check_mode:
        yield skipped("check_mode", "pod start-up was not tried, as no pod is created in check mode")
    else:
        yield _without_smoke(node, inspection)


def _outcome(pod: Pod, tried: Smoke) -> Finding:
    if pod.phase == "Succeeded":
        dns = "and resolves its name" if tried.with_dns else "(the cluster has no DNS to try)"
        return passed(f"a pod starts and reaches the API's Service {dns}")
    if pod.exit_code in _EXITS:
        cause, message, fix = _EXITS[pod.exit_code]
        return problem(Status.FAIL, cause, message, fix=fix)
    if pod.exit_code == NO_TOOL or '"sh": executable file not found' in "".join(tried.warnings.get(str(pod), ())):
        message = "a pod starts, but its image lacks sh, nc or nslookup"
        return problem(Status.UNKNOWN, "unfit_image", message, fix="set scaleguard_smoke_image to a busybox or alpine")
    if tried.lost:
        return unread("the smoke pod's state", tried.lost)
    trouble = pod_trouble(pod, tried.warnings)
    # The pod has been removed, so neither its name nor a command about it is of use.
    message = trouble.message.replace(f"pod {pod}", "the smoke pod").replace(", container smoke", "")
    fix = "on the host, read `journalctl -u kubelet -u containerd`" if pod.name in trouble.fix else trouble.fix
    return replace(trouble, message=message, fix=fix)


def _without_smoke(node: str, inspection: NodeReadings) -> Finding:
    """A pod that runs there proves nothing: it may have started before the node broke."""
    for pod in inspection.nodes[node].creating:
        if events := [line for line in inspection.warnings.get(pod, ()) if "FailedCreatePodSandBox" in line]:
            fix = "set scaleguard_smoke_image to find out whether this lasts"
            message = f"the pod {pod} has failed to start on the node's pod network"
            return problem(Status.WARN, "pods_stuck", message, fix=fix, excerpt=events)
    return skipped("no_image", "pod start-up was not tried; set scaleguard_smoke_image to try it")


def _left_behind(failure: Failure) -> Iterator[Finding]:
    fix = f"they expire by themselves; or: kubectl -n {NAMESPACE} delete jobs,pods -l scaleguard.kube/smoke"
    yield problem(Status.WARN, "not_removed", f"the smoke pods could not be removed: {failure.message}", fix=fix)

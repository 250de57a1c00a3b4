# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether an ordinary pod works on a Ready node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._checks.cluster import unread
from ....module_utils._core.excerpts import quoted
from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import some
from ....module_utils._kube.arrival.smoke import NAMESPACE, NO_DNS, NO_SERVICE, NO_TOOL, Smoke
from ....module_utils._kube.arrival.use import NodeReadings
from ....module_utils._kube.pods import Pod
from ....module_utils._kube.settings import is_in_subnets
from ..._engine.checks import check, part_of
from ..._inputs.post_scale.nodes import CheckMode, ReadyNode
from .agents import pod_trouble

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
    "node.smoke",
    "A pod starts on the node's pod network, reaches the API's Service and resolves its name.",
    fix="Repair the network plugin, kube-proxy or the way to cluster DNS on that node. Set `scaleguard_smoke_image` "
    "to an image that it can pull, with sh, nc and nslookup.",
)
def smoke(state: ReadyNode, tried: Smoke | None, readings: NodeReadings, *, check_mode: CheckMode) -> Iterator[Finding]:
    node = state.node.name
    if tried and node in tried.refused:
        message = f"the smoke pod could not be created: {quoted(tried.refused[node].message)}"
        fix = f"allow the pod in the namespace {NAMESPACE} (docs/security.md), or unset scaleguard_smoke_image"
        yield problem(Status.UNKNOWN, "pod_refused", message, fix=fix)
    elif tried and node in tried.pods:
        yield _outcome(tried.pods[node], tried)
    elif check_mode:
        yield skipped("check_mode", "pod start-up was not tried, as no pod is created in check mode")
    else:
        yield _without_smoke(node, readings)


def _outcome(pod: Pod, tried: Smoke) -> Finding:
    is_foreign = pod.address and tried.pod_subnets and not is_in_subnets(pod.address, tried.pod_subnets)
    if is_foreign and (pod.phase == "Succeeded" or pod.exit_code in _EXITS):
        # A pod that works may be in a second pool of the network plugin.
        status, effect = (Status.FAIL, "reaches no Service") if pod.exit_code else (Status.WARN, "may not be reachable")
        message = f"a pod gets the address {pod.address}, outside the cluster's {some(tried.pod_subnets)}, and {effect}"
        fix = "remove the file of another network that sorts first in /etc/cni/net.d, then delete the node's pods"
        return problem(status, "other_cni", message, fix=fix)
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


def _without_smoke(node: str, readings: NodeReadings) -> Finding:
    """A pod that runs there proves nothing: it may have started before the node broke."""
    for pod in readings.nodes[node].creating:
        if events := [line for line in readings.warnings.get(pod, ()) if "FailedCreatePodSandBox" in line]:
            fix = "set scaleguard_smoke_image to find out whether this lasts"
            message = f"the pod {pod} has failed to start on the node's pod network"
            return problem(Status.WARN, "pods_stuck", message, fix=fix, excerpt=events)
    return skipped("no_image", "pod start-up was not tried; set scaleguard_smoke_image to try it")


@part_of(smoke)
def removed(tried: Smoke) -> Iterator[Finding]:
    if tried.left:
        fix = f"they expire by themselves; or: kubectl -n {NAMESPACE} delete jobs,pods -l scaleguard.kube/smoke"
        yield problem(Status.WARN, "not_removed", f"the smoke pods could not be removed: {tried.left.message}", fix=fix)

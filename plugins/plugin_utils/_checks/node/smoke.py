# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether an ordinary pod works on a Ready node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from ....module_utils._checks.cluster import unread
from ....module_utils._core.excerpts import quoted
from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._kube.arrival.use import NodeReadings
from ....module_utils._kube.pods import Pod
from ....module_utils._kube.trial.model import LABEL, NAMESPACE, Kind, Trial
from ....module_utils._kube.trial.scripts import NO_DNS, NO_SERVICE, NO_TOOL
from ..._engine.checks import check, part_of
from ..._inputs.post_scale.nodes import CheckMode, ReadyNode, Tried
from ._trial import fails_elsewhere, foreign, stopped_by_policy
from .agents import pod_trouble

_BUSYBOX = "set scaleguard_smoke_image to a busybox or alpine"
_CUT_OFF = ("unreachable", "one_way", "other_cni", "network_policy")
_EXITS = {
    NO_SERVICE: (
        Kind.API,
        "service_unreachable",
        "a pod starts, but cannot reach the Service kubernetes",
        f"read the log of kube-proxy (or what replaces it) on the node, and the network policies in {NAMESPACE}",
    ),
    NO_DNS: (
        Kind.DNS,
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
def smoke(
    state: ReadyNode,
    trial: Trial | None,
    tried: Tried | None,
    readings: NodeReadings,
    network: Annotated[Sequence[Finding], "node.network"],
    *,
    check_mode: CheckMode,
) -> Iterator[Finding]:
    node = state.node.name
    if trial and tried:
        finding = _of_trial(node, trial, network)
        is_untried = finding.status is Status.UNKNOWN and (not tried.is_held or finding.cause == "no_known_image")
        is_no_verdict = is_untried or finding.evidence.get("whole_cluster")
        yield replace(finding, status=Status.WARN) if is_no_verdict and tried.is_unasked and tried.is_auto else finding
    elif check_mode:
        yield skipped("check_mode", "pod start-up was not tried, as no pod is created in check mode")
    else:
        yield _without_smoke(node, readings)


def _of_trial(node: str, trial: Trial, network: Sequence[Finding]) -> Finding:
    if node in trial.refused:
        message = f"the smoke pod could not be created: {quoted(trial.refused[node].message)}"
        fix = f"allow the pod in the namespace {NAMESPACE} (docs/security.md), or set scaleguard_smoke_image to none"
        return problem(Status.UNKNOWN, "pod_refused", message, fix=fix)
    if node not in trial.pods:
        message = "no pod was tried, as no node reports an image that would do"
        return problem(Status.UNKNOWN, "no_known_image", message, fix=_BUSYBOX)
    pod, image = trial.pods[node], trial.images[node]
    # The calling pod starts later and tries for longer, so it outlasts rules and routes that are still on their way.
    later = [each for kind in (Kind.API, Kind.DNS) for each in trial.traffic.calls_from(node, kind)]
    if pod.exit_code in _EXITS and len(later) > trial.with_dns and all(each.connected for each in later):
        pod = replace(pod, phase="Succeeded", exit_code=0)
    if pod.exit_code in _EXITS:
        finding = _unanswered(node, pod, trial)
        # The other check has looked closer, and the console shows the two as one.
        closer = next((each for each in network if each.root and each.cause in (finding.cause, *_CUT_OFF)), None)
        return replace(finding, root=closer.root, fix=closer.fix) if closer else finding
    if pod.reason == "NodeAffinity":
        message = "an admission rule has given the smoke pod a node selector that this node does not match"
        fix = f"exempt the pods with the label {LABEL} in the namespace {NAMESPACE} from that rule"
        return problem(Status.UNKNOWN, "pod_refused", message, fix=fix)
    said = "".join((pod.message, *trial.warnings.get(str(pod), ())))
    is_unfit = pod.exit_code == NO_TOOL or '"sh": executable file not found' in said
    if pod.phase == "Succeeded" and image.has_shell:
        dns = (
            "and resolves its name"
            if trial.with_dns
            else "(DNS was not tried, as kube-system has no Service on port 53)"
        )
        return foreign(pod.address, trial, works=True) or passed(f"a pod starts and reaches the API's Service {dns}")
    if pod.address and ((pod.phase == "Running" and not image.has_shell) or (is_unfit and image.is_chosen)):
        return _started(pod, trial)
    if is_unfit:
        return problem(
            Status.UNKNOWN, "unfit_image", "a pod starts, but its image lacks sh, nc or nslookup", fix=_BUSYBOX
        )
    return unread("the smoke pod's state", trial.lost) if trial.lost else _stuck(pod, trial, is_chosen=image.is_chosen)


def _unanswered(node: str, pod: Pod, trial: Trial) -> Finding:
    kind, cause, message, fix = _EXITS[pod.exit_code or 0]
    if finding := foreign(pod.address, trial, works=False):
        return finding
    is_everywhere = fails_elsewhere(node, kind, trial)
    if trial.policies and is_everywhere is not False:
        return stopped_by_policy(message, trial)
    return problem(Status.FAIL, cause, message, fix=fix, whole_cluster=bool(is_everywhere))


def _started(pod: Pod, trial: Trial) -> Finding:
    """With nothing to call from, the address is all that shows another network."""
    if finding := foreign(pod.address, trial, works=True):
        return replace(finding, status=Status.FAIL)
    where = " in the cluster's pod range" if trial.pod_subnets else "; the cluster's pod range is not known"
    return passed(f"a pod starts and gets an address{where}")


def _stuck(pod: Pod, trial: Trial, *, is_chosen: bool) -> Finding:
    trouble = pod_trouble(pod, trial.warnings)
    # The pod has been removed, so neither its name nor a command about it is of use.
    message = trouble.message.replace(f"pod {pod}", "the smoke pod").replace(", container smoke", "")
    fix = "on the host, read `journalctl -u kubelet -u containerd`" if pod.name in trouble.fix else trouble.fix
    # A full node, or an image that must be pulled after all, is no fault of the node's.
    is_excused = is_chosen and (trouble.cause == "image_pull" or pod.reason.startswith("OutOf"))
    return replace(trouble, status=Status.UNKNOWN if is_excused else Status.FAIL, message=message, fix=fix)


def _without_smoke(node: str, readings: NodeReadings) -> Finding:
    """A pod that runs there proves nothing: it may have started before the node broke."""
    for pod in readings.nodes[node].creating:
        if events := [line for line in readings.warnings.get(pod, ()) if "FailedCreatePodSandBox" in line]:
            fix = "set scaleguard_smoke_image to find out whether this lasts"
            message = f"the pod {pod} has failed to start on the node's pod network"
            return problem(Status.WARN, "pods_stuck", message, fix=fix, excerpt=events)
    return skipped("no_image", "pod start-up was not tried; set scaleguard_smoke_image to try it")


@part_of(smoke)
def removed(tried: Trial) -> Iterator[Finding]:
    if tried.left:
        fix = f"they expire by themselves; or: kubectl -n {NAMESPACE} delete jobs,pods -l scaleguard.kube/smoke"
        yield problem(Status.WARN, "not_removed", f"the smoke pods could not be removed: {tried.left.message}", fix=fix)

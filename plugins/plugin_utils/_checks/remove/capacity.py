# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the pods of a node get another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.wording import counted
from ....module_utils._kube.removal.model import LeavingPod, LocalVolume
from ....module_utils._kube.scheduling.placement import Fit, Placement, Placements
from ..._engine.checks import check, part_of
from ..._inputs.pre_remove.cluster import Leaving
from ._wording import by_workload, named, out_of_reach

_LITTLE_ROOM = 0.9
_ADD = "add a node first, or make the workload smaller"
_FITS = {
    Fit.NO_NODE: (
        Status.FAIL,
        "would fit on no remaining node",
        "add a node that fits first, or change what it asks for",
    ),
    Fit.NO_ROOM: (Status.FAIL, "would find no room beside the other pods that must move", _ADD),
    Fit.PREEMPTS: (Status.WARN, "would fit only by preempting pods of a lower priority", _ADD),
    Fit.UNDECIDED: (Status.WARN, "found no room in any order that was tried, though there may be one", _ADD),
    Fit.BY_ORDER: (Status.WARN, "would fit or not, depending on where the other pods go first", _ADD),
}


@check(
    "remove.capacity",
    "Each pod that a controller will make again fits on a remaining node.",
    fix="Add a node before you remove one, or change the pod's requests, selectors, affinity or tolerations.",
)
def capacity(leaving: Leaving, placements: Placements, volumes: Sequence[LocalVolume] | None) -> Iterator[Finding]:
    moving = [pod for pod in leaving.pods if pod.moves]
    lost = {each.claim: each.name for each in volumes or () if each.cause == "local_volume"}
    fine = f"the remaining nodes have room for its {counted(len(moving), 'pod')}" if moving else "no pod has to move"
    return or_else(passed(fine), *(_workload(pods, placements, lost) for pods in by_workload(moving).values()))


def _workload(pods: list[LeavingPod], placements: Placements, lost: dict[str, str]) -> Iterator[Finding]:
    for fit in Fit:
        own = [pod for pod in pods if placements.pods[pod.name].fit is fit]
        if not own or (fit is Fit.FITS and not own[0].doubt):
            continue
        first, names = own[0], [pod.name for pod in own]
        status, seen, fix = _FITS.get(fit, (Status.WARN, "would fit by kube-scheduler's usual rules", ""))
        message = f"{named(own)} {seen}{_refusals(placements.pods[first.name])}"
        volume = next((lost[claim] for claim in first.claims if claim in lost), "")
        if claim := placements.pods[first.name].lost_claim:
            message = f"{named(own)} would get no node: the claim {claim} is deleted, and nothing makes it again"
            fix = "scale the workload to 0, so that the claim goes; then create the claim again, and scale back"
            yield problem(Status.FAIL, "claim_deleted", message, fix=fix, subject=first.subject, pods=names)
        elif (doubt := _doubt(first)) and not volume:
            message, fix = f"{message}; but {doubt}", "see for yourself that another node can take it"
            yield problem(Status.WARN, Fit.UNDECIDED.value, message, fix=fix, subject=first.subject, pods=names)
        else:
            root = out_of_reach(volume) if volume else ""
            yield problem(status, fit.value, message, fix=fix, subject=first.subject, root=root, pods=names)


def _doubt(pod: LeavingPod) -> str:
    """An operator that ties a pod to its node often ties the next one to another, or makes none."""
    return f"its {pod.tied_by} may make the next pod differently" if pod.tied_by else pod.doubt


def _refusals(placement: Placement) -> str:
    reasons = sorted(placement.refusals.items(), key=lambda each: (-each[1], each[0]))
    listed = "; ".join(f"{counted(count, 'node')}: {reason}" for reason, count in reasons[:6])
    return f" ({listed})" if listed else " (no node is left)" if placement.fit is Fit.NO_NODE else ""


@part_of(capacity)
def room_left(placements: Placements | None) -> Iterator[Finding]:
    for resource, share in placements.requested.items() if placements else ():
        if _LITTLE_ROOM < share <= 1:
            message = f"afterwards {share:.0%} of the {resource} will be requested on the nodes that take the pods"
            fix = "add a node, so that there is room for a rollout or another failure"
            yield problem(Status.WARN, "little_room", message, fix=fix, subject=resource)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What data is lost with a node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.wording import some
from ....module_utils._kube.removal.model import LeavingPod, LocalVolume
from ..._engine.checks import check
from ..._engine.inputs import BlockedError
from ..._inputs.pre_remove.cluster import Leaving, Match
from ._wording import by_workload, in_namespace, named, out_of_reach

# What a pod finds below these is the node's own, and every node has it.
_OF_EVERY_NODE = (
    *("/proc", "/sys", "/dev", "/run", "/etc", "/boot", "/lib", "/lib64", "/usr", "/bin", "/sbin", "/tmp", "/opt/cni"),  # noqa: S108
    *("/var/run", "/var/log", "/var/lib/kubelet", "/var/lib/containerd", "/var/lib/docker", "/var/lib/cni"),
)
_VOLUMES = {
    "local_volume": (
        Status.FAIL,
        "exists only on {nodes}",
        (
            "copy the data to another volume; once it is not needed, `kubectl delete pvc --wait=false {claim}`. "
            "Create the claim again, unless a StatefulSet's template or an operator does"
        ),
    ),
    "last_in_zone": (
        Status.WARN,
        "is in a zone where no node would be left",
        "add a node in that zone before the volume is needed",
    ),
    "host_path": (
        Status.WARN,
        "is a directory on {nodes} that is not tied to it, so the next pod may find it empty",
        "copy the data to the other nodes, unless they all mount the same storage there",
    ),
    "released_volume": (
        Status.WARN,
        "was kept after that claim was deleted, and exists only on {nodes}",
        "copy the data if you need it, then `kubectl delete pv {volume}`",
    ),
}


@check(
    "remove.data",
    "No bound volume exists only on the node, and no emptyDir data or pod without a controller is lost.",
    fix="Copy the data to storage that other nodes reach, and delete the claim. Give a pod a controller.",
)
def data(found: Match, leaving: Leaving | None, volumes: Sequence[LocalVolume]) -> Iterator[Finding]:
    if found.own != found.drained:
        raise BlockedError("remove.scope")
    pods = [pod for pod in (leaving.pods if leaving else ()) if not (pod.stays or pod.finished) and pod.overdue is None]
    return or_else(
        passed("no volume, emptyDir or pod is lost with the node"),
        (_volume(each) for each in volumes if found.name in each.nodes),
        *(_pods(subject, own) for subject, own in by_workload(pods).items()),
    )


def _volume(volume: LocalVolume) -> Finding:
    status, seen, fix = _VOLUMES[volume.cause]
    message = f"the volume {volume.name} of the claim {volume.claim} {seen.format(nodes=some(volume.nodes))}"
    fix = fix.format(claim=in_namespace(volume.claim), volume=volume.name)
    root = out_of_reach(volume.name) if status is Status.FAIL else ""
    return problem(status, volume.cause, message, fix=fix, subject=volume.name, root=root, claim=volume.claim)


def _pods(subject: str, pods: list[LeavingPod]) -> Iterator[Finding]:
    names = [pod.name for pod in pods]
    if pods[0].workload is None:
        message = f"{named(pods)} has no controller, so it will be deleted and not made again"
        fix = f"save it with `kubectl get pod -o yaml {in_namespace(subject)}`, and create it again afterwards"
        yield problem(Status.WARN, "no_controller", message, fix=fix, subject=subject, pods=names)
    if pods[0].ends_job:
        message = f"the eviction of {named(pods)} counts as a failure, and that Job has too few retries left"
        fix = "wait until the Job has finished, or run it again afterwards"
        yield problem(Status.WARN, "job_fails", message, fix=fix, subject=subject, pods=names)
    if scratch := list(dict.fromkeys(name for pod in pods for name in pod.scratch)):
        message = f"{named(pods)} will lose the emptyDir or ephemeral volume {some(scratch)}"
        fix = "nothing, if that is only a cache; else copy it out with `kubectl cp`"
        yield problem(Status.WARN, "empty_dir", message, fix=fix, subject=subject, pods=names)
    if paths := list(dict.fromkeys(path for pod in pods for path in pod.host_paths if _may_hold_data(path))):
        message = f"{named(pods)} may have written to {some(paths)} on the host, which the next node does not have"
        fix = "copy that to the other nodes, if it is needed"
        yield problem(Status.WARN, "host_path", message, fix=fix, subject=subject, pods=names)


def _may_hold_data(path: str) -> bool:
    return path != "/" and not any(map(PurePosixPath(path).is_relative_to, _OF_EVERY_NODE))

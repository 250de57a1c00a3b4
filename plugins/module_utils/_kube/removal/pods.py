# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The pods of the nodes that are to be removed, as `kubectl drain` sorts them."""

from __future__ import annotations

from typing import Iterator

from ..api import Object
from ..pods import pod_from
from ..scheduling.usage import has_finished
from ..timestamps import parse_time
from .model import LeavingPod
from .workloads import name_of, workload_of

_MIRROR = "kubernetes.io/config.mirror"
# Kubernetes' own controllers take these off as soon as the pod has ended.
_PASSING_FINALIZERS = ("batch.kubernetes.io/job-tracking", "foregroundDeletion", "orphan")


def leaving_pod(item: Object, controller: Object | None, now: float) -> LeavingPod:
    """`controller` is its owner, or None if it has none that still exists."""
    metadata, spec = item["metadata"], item["spec"]
    workload = None if controller is None else workload_of(item)
    stays = _MIRROR in metadata.get("annotations", {}) or bool(workload and workload.kind == "DaemonSet")
    due, volumes = parse_time(metadata.get("deletionTimestamp")), spec.get("volumes", ())
    # The others replace a pod as soon as its deletion begins.
    waits = bool(workload and workload.kind.startswith("StatefulSet")) or (
        (controller or {}).get("spec", {}).get("podReplacementPolicy") == "Failed"
    )
    finished = has_finished(item)
    ends_job = bool(controller and workload and workload.kind == "Job" and _is_last_attempt(controller))
    claims = (each["persistentVolumeClaim"]["claimName"] for each in volumes if "persistentVolumeClaim" in each)
    return LeavingPod(
        name=name_of(item),
        node=spec["nodeName"],
        workload=workload,
        stays=stays,
        finished=finished,
        ends_job=ends_job,
        moves=workload is not None and not (stays or finished or ends_job) and (due is None or waits),
        ready=pod_from(item).ready,
        overdue=None if due is None else now - due,
        grace=spec.get("terminationGracePeriodSeconds", 30),
        startup=_startup(item.get("status", {})),
        finalizers=tuple(each for each in metadata.get("finalizers", ()) if each not in _PASSING_FINALIZERS),
        scratch=tuple(each["name"] for each in volumes if "emptyDir" in each or "ephemeral" in each),
        host_paths=tuple(_written_host_paths(spec)),
        claims=tuple(f"{metadata['namespace']}/{name}" for name in claims if not finished),
        doubt=_doubt(spec),
    )


def _startup(status: Object) -> float:
    """From the start of its last container, as a pod may have become Ready anew long after it was made."""
    ready: Object = next((each for each in status.get("conditions", ()) if each["type"] == "Ready"), {})
    states = (each.get("state", {}).get("running", {}) for each in status.get("containerStatuses", ()))
    started = max(filter(None, (parse_time(each.get("startedAt")) for each in states)), default=None)
    since = parse_time(ready.get("lastTransitionTime")) if ready.get("status") == "True" else None
    return max(since - started, 0) if since and started else 0


def _written_host_paths(spec: Object) -> Iterator[str]:
    mounts = (mount for container in spec["containers"] for mount in container.get("volumeMounts", ()))
    written = {mount["name"] for mount in mounts if not mount.get("readOnly")}
    for volume in spec.get("volumes", ()):
        source = volume.get("hostPath")
        if source and volume["name"] in written and not source.get("type", "").endswith(("Socket", "Device")):
            yield source["path"]


def _is_last_attempt(job: Object) -> bool:
    """A policy may excuse an eviction."""
    spec = job["spec"]
    return "podFailurePolicy" not in spec and job.get("status", {}).get("failed", 0) >= spec.get("backoffLimit", 6)


def _doubt(spec: Object) -> str:
    scheduler = spec.get("schedulerName", "default-scheduler")
    if scheduler != "default-scheduler":
        return f"it is placed by the scheduler {scheduler}"
    return "it claims devices by resourceClaims" if spec.get("resourceClaims") else ""

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The pods of the nodes that are to be removed, as `kubectl drain` sorts them."""

from __future__ import annotations

from typing import Iterator

from ..api import Object
from ..daemonsets import NODE_NAME, tolerations_of
from ..pods import pod_from
from ..scheduling.census import CORDON
from ..scheduling.selectors import HOSTNAME, REQUIRED, choice_from
from ..scheduling.usage import has_finished
from ..timestamps import parse_time
from .model import LeavingPod, Workload
from .workloads import is_built_in, name_of, workload_of

_MIRROR = "kubernetes.io/config.mirror"
# Kubernetes' own controllers take these off as soon as the pod has ended.
_PASSING_FINALIZERS = ("batch.kubernetes.io/job-tracking", "foregroundDeletion", "orphan")


def leaving_pod(item: Object, controller: Object | None, now: float, evicted: int) -> LeavingPod:
    """`controller` is its owner, or None if it has none that still exists. `evicted` of that one's pods must go."""
    metadata, spec = item["metadata"], item["spec"]
    workload = None if controller is None else workload_of(item)
    stays = _MIRROR in metadata.get("annotations", {}) or bool(workload and workload.kind == "DaemonSet")
    due, volumes = parse_time(metadata.get("deletionTimestamp")), spec.get("volumes", ())
    # The others replace a pod as soon as its deletion begins.
    waits = bool(workload and _reuses_name(workload, metadata["name"])) or (
        (controller or {}).get("spec", {}).get("podReplacementPolicy") == "Failed"
    )
    finished = has_finished(item)
    ends_job = bool(controller and workload and workload.kind == "Job" and _ends(controller, evicted))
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
        ignores_cordon=any(each.tolerates(CORDON) for each in tolerations_of(spec)),
    )


def is_tied(item: Object) -> bool:
    """Whether the pod was made for one node by name. A binding by the scheduler leaves no managed field."""
    managed = (each.get("fieldsV1", {}).get("f:spec", {}) for each in item["metadata"].get("managedFields", ()))
    choice = choice_from(item["spec"].get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED, {}))
    naming = (
        any(each.key in (HOSTNAME, NODE_NAME) and each.operator == "In" and len(each.values) == 1 for each in term)
        for term in choice
    )
    by_selector = HOSTNAME in item["spec"].get("nodeSelector", {}) or (len(choice) == 1 and all(naming))
    return by_selector or any("f:nodeName" in fields for fields in managed)


def fixed_claims(controller: Object) -> list[str]:
    """Those that each new pod will name, and that the controller does not make."""
    spec = controller.get("spec", {})
    made = {each["metadata"]["name"] for each in spec.get("volumeClaimTemplates", ())}
    volumes = spec.get("template", {}).get("spec", {}).get("volumes", ())
    own = (each for each in volumes if "persistentVolumeClaim" in each and each["name"] not in made)
    return [f"{controller['metadata']['namespace']}/{each['persistentVolumeClaim']['claimName']}" for each in own]


def _reuses_name(workload: Workload, pod: str) -> bool:
    """Operators that number their pods do, as a StatefulSet does. A random ending has five characters."""
    ending = pod.rpartition("-")[2]
    is_numbered = not is_built_in(workload) and ending.isdecimal() and len(ending) < 5
    return is_numbered or workload.kind.startswith("StatefulSet")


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


def _ends(job: Object, evicted: int) -> bool:
    """Each eviction counts as a failure, unless the first rule for disruptions says otherwise."""
    spec = job["spec"]
    rules = (
        rule
        for rule in spec.get("podFailurePolicy", {}).get("rules", ())
        if any(each["type"] == "DisruptionTarget" for each in rule.get("onPodConditions") or ())
        or (rule["action"] == "Ignore" and _matches_a_signal(rule.get("onExitCodes") or {}))
    )
    action = next((rule["action"] for rule in rules), "Count")
    is_too_many = job.get("status", {}).get("failed", 0) + evicted > spec.get("backoffLimit", 6)
    return evicted > 0 and (action == "FailJob" or (action == "Count" and is_too_many))


def _matches_a_signal(codes: Object) -> bool:
    """A container that is ended by SIGTERM or SIGKILL exits with 143 or 137."""
    return bool(codes) and any((code in codes["values"]) == (codes["operator"] == "In") for code in (137, 143))


def _doubt(spec: Object) -> str:
    scheduler = spec.get("schedulerName", "default-scheduler")
    if scheduler != "default-scheduler":
        return f"it is placed by the scheduler {scheduler}"
    return "it claims devices by resourceClaims" if spec.get("resourceClaims") else ""

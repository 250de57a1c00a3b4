# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Pods, reduced to whether they work and, if not, which container does not and why."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Optional

from .._core.excerpts import quoted
from .api import Object
from .timestamps import parse_time


@dataclass(frozen=True)
class Pod:
    namespace: str
    name: str
    node: str = ""
    """Where it runs, or where its DaemonSet wants it to."""
    daemonset: str = ""
    host_network: bool = False
    phase: str = "Pending"
    ready: bool = False
    started: Optional[float] = None
    """When the youngest of its running containers was started."""
    restarted: Optional[float] = None
    """When a container that has crashed before was last started."""
    container: str = ""
    """The first that does not work, which the next three fields are about."""
    reason: str = ""
    message: str = ""
    exit_code: Optional[int] = None
    address: str = ""

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def pod_from(item: Object) -> Pod:
    metadata, spec, status = item["metadata"], item["spec"], item.get("status", {})
    conditions = {each["type"]: each for each in status.get("conditions", ())}
    containers = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    broken: Object = next((each for each in containers if not each.get("ready")), {})
    state = broken.get("state", {})
    ended = state.get("terminated") or broken.get("lastState", {}).get("terminated") or {}
    # The pod's own reason, such as Evicted, comes before that of a container which it brought down.
    sources = (status, state.get("waiting"), state.get("terminated"), conditions.get("PodScheduled"))
    why: Object = next((each for each in sources if each and each.get("reason")), {})
    return Pod(
        namespace=metadata["namespace"],
        name=metadata["name"],
        node=spec.get("nodeName") or _wanted_node(spec),
        daemonset=next(
            (each["name"] for each in metadata.get("ownerReferences", ()) if each["kind"] == "DaemonSet"), ""
        ),
        host_network=bool(spec.get("hostNetwork")),
        phase=status.get("phase", "Pending"),
        ready=conditions.get("Ready", {}).get("status") == "True" and "deletionTimestamp" not in metadata,
        started=_last_start(containers),
        restarted=_last_start(each for each in containers if each["restartCount"]),
        container=broken.get("name", ""),
        reason=why.get("reason", ""),
        # What a container wrote as it ended is its own log, and may hold anything.
        message="" if why is state.get("terminated") else quoted(why.get("message", "")),
        exit_code=ended.get("exitCode"),
        address=status.get("podIP", ""),
    )


def _last_start(containers: Iterable[Object]) -> float | None:
    starts = (each.get("state", {}).get("running", {}).get("startedAt") for each in containers)
    return max(filter(None, map(parse_time, starts)), default=None)


def _wanted_node(spec: Object) -> str:
    affinity = spec.get("affinity", {}).get("nodeAffinity", {})
    terms = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {}).get("nodeSelectorTerms", ())
    return next((field["values"][0] for term in terms for field in term.get("matchFields", ())), "")

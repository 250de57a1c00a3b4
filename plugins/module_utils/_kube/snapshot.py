# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The running cluster in little more than its nodes' names, to compare before and after a scale-out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Optional, Tuple

from .._core.redaction import redact
from .api import Api, ApiError, Failure
from .nodes import read_nodes
from .timestamps import parse_time


@dataclass(frozen=True)
class SnapshotQuestion:
    since: Optional[float] = None
    """When the earlier snapshot was taken, if this is the later one."""


@dataclass(frozen=True)
class Snapshot:
    """Pods are those of kube-system, and are written NODE/POD."""

    taken: float = 0.0
    ready: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    """The Ready nodes, by their kubelet's version."""
    not_ready: Tuple[str, ...] = ()
    restarts: Dict[str, int] = field(default_factory=dict)
    """Of the pods that have any."""
    created: Tuple[str, ...] = ()
    """The static and DaemonSet pods that are younger than `since`. Others come and go with autoscalers."""
    failure: Optional[Failure] = None


def read_snapshot(api: Api, question: SnapshotQuestion) -> Snapshot:
    """Raises only if the API does not answer at all."""
    taken = api.now()
    ready: dict[str, list[str]] = {}
    not_ready, restarts, created = [], {}, []
    try:
        for node in read_nodes(api):
            if node.ready:
                ready.setdefault(node.kubelet, []).append(node.name)
            else:
                not_ready.append(node.name)
        for pod in api.items("/api/v1/namespaces/kube-system/pods"):
            metadata = pod["metadata"]
            name = f"{pod['spec'].get('nodeName', '')}/{metadata['name']}"
            if count := sum(each["restartCount"] for each in pod.get("status", {}).get("containerStatuses", ())):
                restarts[name] = count
            bound = any(owner["kind"] in ("DaemonSet", "Node") for owner in metadata.get("ownerReferences", ()))
            if bound and question.since and (parse_time(metadata["creationTimestamp"]) or 0) > question.since:
                created.append(name)
    except ApiError as error:
        # The playbook scale registers the snapshot, and Ansible prints that at -v.
        return Snapshot(taken, failure=Failure(error.cause, redact(error.message)))
    by_version = {version: tuple(names) for version, names in ready.items()}
    return Snapshot(taken, by_version, tuple(not_ready), restarts, tuple(created))

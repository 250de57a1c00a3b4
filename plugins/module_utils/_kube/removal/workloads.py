# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The controller behind a pod."""

from __future__ import annotations

from ..api import Api, Object
from .model import Workload

_PATHS = {
    ("apps/v1", "DaemonSet"): "/apis/apps/v1/namespaces/{}/daemonsets/{}",
    ("apps/v1", "Deployment"): "/apis/apps/v1/namespaces/{}/deployments/{}",
    ("apps/v1", "ReplicaSet"): "/apis/apps/v1/namespaces/{}/replicasets/{}",
    ("apps/v1", "StatefulSet"): "/apis/apps/v1/namespaces/{}/statefulsets/{}",
    ("batch/v1", "Job"): "/apis/batch/v1/namespaces/{}/jobs/{}",
    ("v1", "ReplicationController"): "/api/v1/namespaces/{}/replicationcontrollers/{}",
}
_BUILT_IN = {kind: path for (_version, kind), path in _PATHS.items()}


def name_of(item: Object) -> str:
    return "{namespace}/{name}".format(**item["metadata"])


def owner_of(pod: Object) -> Workload | None:
    """A kind that is not one of Kubernetes' own has its group in its name, as in `StatefulSet.apps.kruise.io`."""
    for each in pod["metadata"].get("ownerReferences", ()):
        if each.get("controller"):
            version, kind = each["apiVersion"], each["kind"]
            group = "" if (version, kind) in _PATHS else f".{version.partition('/')[0]}"
            return Workload(pod["metadata"]["namespace"], kind + group, each["name"])
    return None


def workload_of(pod: Object) -> Workload | None:
    """The owner; or its Deployment, which names a ReplicaSet after itself and the hash of the pods' template."""
    owner, suffix = owner_of(pod), f"-{pod['metadata'].get('labels', {}).get('pod-template-hash', '')}"
    if owner and owner.kind == "ReplicaSet" and owner.name.endswith(suffix):
        return Workload(owner.namespace, "Deployment", owner.name[: -len(suffix)])
    return owner


def is_built_in(workload: Workload) -> bool:
    return workload.kind in _BUILT_IN


def find_workload(api: Api, workload: Workload) -> Object | None:
    """None if it is gone or going. One of another kind is not read, and is empty."""
    if not is_built_in(workload):
        return {}
    found = api.find(_BUILT_IN[workload.kind].format(workload.namespace, workload.name))
    return None if found is None or "deletionTimestamp" in found["metadata"] else found

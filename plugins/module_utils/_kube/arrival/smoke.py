# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The smoke pods: one on each node, which reaches the API's Service and resolves its name.

A pod's deadline stops it, but only a Job deletes itself. So a run's pods belong to one Job that starts none of its own,
and expires. A Job for each node would hide a refused pod in an event, and delete a stuck one with its evidence.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Dict, Optional, Tuple

from ..._core.concurrency import side_by_side
from ..api import IN_DOUBT, Api, ApiError, Failure, Object
from ..events import read_warnings
from ..pods import Pod, pod_from
from ..replica import Replica, following
from ..settings import read_used_pod_subnets
from ..timestamps import parse_time
from .wait import TICK

NAMESPACE = "default"
LABEL = "scaleguard.kube/smoke"
NO_SERVICE, NO_DNS, NO_TOOL = 71, 72, 73
PATIENCE = 6
"""How many times the timeout of one request creating the pods may take."""

# A new node's kube-proxy and network policies may need a moment. Kubernetes would expand $(...) and $$.
SCRIPT = f"""
patiently() {{ for try in 1 2 3 4 5; do "$@" </dev/null >/dev/null 2>&1 && return; sleep 1; done; return 1; }}
command -v nc >/dev/null || exit {NO_TOOL}
patiently nc -w 2 "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT" || exit {NO_SERVICE}
[ "$1" = dns ] || exit 0
command -v nslookup >/dev/null || exit {NO_TOOL}
while read -r key first rest; do [ "$key" = search ] && domain=$first; done <"$2"
patiently nslookup "kubernetes.$domain." || exit {NO_DNS}
"""

_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
_JOBS = f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs"
_DENIALS = ("unauthorized", "forbidden")
"""After these, unlike a timeout, it is certain that nothing was created."""
_HOPELESS = ("InvalidImageName", "ErrImageNeverPull")


@dataclass(frozen=True)
class Smoke:
    """How a run's smoke test stands."""

    pods: Dict[str, Pod] = field(default_factory=dict)
    """By node, as last seen."""
    refused: Dict[str, Failure] = field(default_factory=dict)
    warnings: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    with_dns: bool = False
    pod_subnets: Tuple[str, ...] = ()
    """Where the pods' addresses are expected; empty if that is not known."""
    swept: int = 0
    """How many earlier runs' remains were removed."""
    lost: Optional[Failure] = None
    """Why `pods` may be out of date."""
    removed: bool = False
    """Whether no pod is left, as is also so where none could be created."""
    left: Optional[Failure] = None
    """Why they could not be removed."""

    @property
    def finished(self) -> bool:
        return all(pod.phase in ("Succeeded", "Failed") or pod.reason in _HOPELESS for pod in self.pods.values())


@dataclass(frozen=True)
class SmokeQuestion:
    run: str
    images: Dict[str, str]
    """By node."""
    lifetime: float
    seconds: float = 0.0
    last: bool = False
    """Whether to remove the pods even if they have not finished."""
    earlier: Optional[Smoke] = None


def run_smoke(api: Api, question: SmokeQuestion) -> Smoke:
    """Start the pods unless that was done earlier, wait for them, and remove them once there is no more to see."""
    smoke = question.earlier or _start(api, question)
    if smoke.removed:
        return smoke
    smoke = _wait(api, question, smoke)
    if not (smoke.finished or question.last):
        return smoke
    smoke = replace(smoke, warnings=read_warnings(api, [str(p) for p in smoke.pods.values() if p.phase != "Succeeded"]))
    try:
        _remove(api, question.run)
    except ApiError as error:
        return replace(smoke, left=error.failure)
    return replace(smoke, removed=True)


def _start(api: Api, question: SmokeQuestion) -> Smoke:
    swept = 0
    try:
        for run in _expired_runs(api):
            _remove(api, run)
            swept += 1
        with_dns = any(api.items("/api/v1/namespaces/kube-system/services", labelSelector="k8s-app=kube-dns"))
        owner = _create_job(api, question)["metadata"]
    except ApiError as error:
        return Smoke(
            refused=dict.fromkeys(question.images, error.failure), swept=swept, removed=error.cause in _DENIALS
        )

    def create(node: str) -> Pod | Failure:
        try:
            return pod_from(api.create(_PODS, _pod(question, node, owner, with_dns=with_dns)))
        except ApiError as error:
            return error.failure

    nodes, late = list(question.images), Failure("timeout", "the API server was too slow to take all pods")
    made = dict(zip(nodes, side_by_side(create, nodes, timeout=PATIENCE * api.timeout, late=lambda _node: late)))
    pods = {node: each for node, each in made.items() if isinstance(each, Pod)}
    refused = {node: each for node, each in made.items() if isinstance(each, Failure)}
    denied = not pods and all(each.cause in _DENIALS for each in refused.values())
    if denied:
        with suppress(ApiError):  # the Job has no pod, and expires by itself
            _remove_job(api, question.run)
    smoke = Smoke(pods, refused, with_dns=with_dns, swept=swept, removed=denied)
    with suppress(ApiError, ValueError):
        return replace(smoke, pod_subnets=read_used_pod_subnets(api) if with_dns and pods else ())
    return smoke


def _create_job(api: Api, question: SmokeQuestion) -> Object:
    try:
        return api.create(_JOBS, _job(question))
    except ApiError as error:
        jobs = list(api.items(_JOBS, labelSelector=f"{LABEL}={question.run}")) if error.cause in IN_DOUBT else []
        if not jobs:
            raise
        return jobs[0]


def _wait(api: Api, question: SmokeQuestion, smoke: Smoke) -> Smoke:
    end = time.monotonic() + question.seconds
    replica: Replica[Pod] = Replica(_PODS, lambda item, _last: pod_from(item), labelSelector=f"{LABEL}={question.run}")
    with following(api, [replica]):
        while not smoke.finished and time.monotonic() < end:
            time.sleep(TICK)
            copy = replica.copy()
            pods = {pod.node: pod for pod in copy.items.values()}
            smoke = replace(smoke, pods={**smoke.pods, **pods}, lost=copy.failure)
    return smoke


def _expired_runs(api: Api) -> set[str]:
    """What killed runs left, where no controller removed it. One within its lifetime may be a run in progress."""
    return {
        item["metadata"]["labels"][LABEL]
        for path in (_JOBS, _PODS)
        for item in api.items(path, labelSelector=LABEL)
        if (parse_time(item["metadata"]["creationTimestamp"]) or 0) + item["spec"].get("activeDeadlineSeconds", 0)
        <= api.now()
    }


def _remove(api: Api, run: str) -> None:
    # With a grace period, a pod would stay until its kubelet confirms, which a broken one never does.
    api.delete(_PODS, labelSelector=f"{LABEL}={run}", gracePeriodSeconds=0)
    _remove_job(api, run)


def _remove_job(api: Api, run: str) -> None:
    api.delete(f"{_JOBS}/scaleguard-smoke-{run}", propagationPolicy="Background")


def _job(question: SmokeQuestion) -> Object:
    return {
        "metadata": {"name": f"scaleguard-smoke-{question.run}", "labels": {LABEL: question.run}},
        "spec": {
            "parallelism": 0,
            "completions": 1,
            "activeDeadlineSeconds": math.ceil(question.lifetime),
            "ttlSecondsAfterFinished": 0,
            "template": {"spec": _pod_spec(next(iter(question.images.values())), with_dns=False)},
        },
    }


def _pod(question: SmokeQuestion, node: str, owner: Object, *, with_dns: bool) -> Object:
    return {
        "metadata": {
            "generateName": f"{owner['name']}-",
            # A sidecar would keep the pod from ending.
            "labels": {LABEL: question.run, "sidecar.istio.io/inject": "false"},
            "annotations": {"linkerd.io/inject": "disabled"},
            "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": owner["name"], "uid": owner["uid"]}],
        },
        "spec": {
            **_pod_spec(question.images[node], with_dns=with_dns),
            "nodeName": node,
            "activeDeadlineSeconds": math.ceil(question.lifetime),
        },
    }


def _pod_spec(image: str, *, with_dns: bool) -> Object:
    """It meets the restricted Pod Security level, and states the resources that a quota asks for."""
    resources = {"cpu": "100m", "memory": "32Mi"}
    container = {
        "name": "smoke",
        "image": image,
        "command": ["sh", "-c", SCRIPT, "smoke", "dns" if with_dns else "no-dns", "/etc/resolv.conf"],
        "resources": {"requests": {**resources, "cpu": "10m"}, "limits": resources},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
    }
    return {
        "containers": [container],
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": False,
        "tolerations": [{"operator": "Exists"}],
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
    }

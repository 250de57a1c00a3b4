# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Creates, follows and removes the objects of one run."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Mapping, Sequence, Tuple

from ..._core.concurrency import side_by_side
from ..api import IN_DOUBT, Api, ApiError, Failure, Object
from ..pods import Pod, pod_from
from ..replica import Replica
from ..timestamps import parse_time
from . import manifests
from .model import LABEL, NAMESPACE, Image

PATIENCE = 6
"""How many times the timeout of one request creating a batch of pods may take."""
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
_SERVICES = f"/api/v1/namespaces/{NAMESPACE}/services"
_JOBS = f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs"
_HOPELESS = ("InvalidImageName", "ErrImageNeverPull")
_NOT_PULLED = ("ErrImagePull", "ImagePullBackOff")

Order = Tuple[str, Image, Sequence[str]]
"""The node, the image, and the script with its arguments."""


@dataclass(frozen=True)
class Seen:
    pod: Pod
    addresses: Sequence[str] = ()
    results: str = ""

    @property
    def has_ended(self) -> bool:
        return self.pod.phase in ("Succeeded", "Failed") or self.pod.reason in _HOPELESS

    @property
    def is_running(self) -> bool:
        return self.pod.phase == "Running" and bool(self.addresses)

    @property
    def lacks_image(self) -> bool:
        return self.pod.reason in _NOT_PULLED


class Objects:
    """A pod is known by its role, which is unique in the run."""

    def __init__(self, api: Api, run: str) -> None:
        self._api, self._run = api, run
        self._owner: Object = {}
        self._services: list[str] = []
        self._may_have_job = self._may_have_pods = False
        self.replica: Replica[Seen] = Replica(PODS, lambda item, _last: _seen(item), labelSelector=f"{LABEL}={run}")
        self.pods: dict[str, Seen] = {}
        self.refused: dict[str, Failure] = {}
        self.lost: Failure | None = None

    def sweep(self) -> int:
        """Remove what killed runs left, where no controller did. One within its lifetime may be in progress."""
        runs = {
            item["metadata"]["labels"][LABEL]
            for path in (_JOBS, PODS)
            for item in self._api.items(path, labelSelector=LABEL)
            if (parse_time(item["metadata"]["creationTimestamp"]) or 0) + item["spec"].get("activeDeadlineSeconds", 0)
            <= self._api.now()
        }
        for run in runs:
            self._remove_pods(run)
            self._remove_job(run)
        return len(runs)

    def create_job(self, image: Image, lifetime: float) -> None:
        self._may_have_job = True
        try:
            self._owner = self._create(_JOBS, manifests.job(self._run, image, lifetime))
        except ApiError as error:
            self._may_have_job = error.cause in IN_DOUBT
            raise

    def create_pods(self, orders: Mapping[str, Order]) -> None:
        def create(role: str) -> Seen | Failure:
            try:
                return _seen(self._create(PODS, manifests.pod(self._owner, role, *orders[role])))
            except ApiError as error:
                return error.failure

        roles, late = list(orders), Failure("timeout", "the API server was too slow to take all pods")
        self._may_have_pods = True
        for role, made in zip(
            roles, side_by_side(create, roles, timeout=PATIENCE * self._api.timeout, late=lambda _role: late)
        ):
            if isinstance(made, Failure):
                self.refused[role] = made
            else:
                self.pods[role] = made
        self._may_have_pods = bool(self.pods) or any(each.cause in IN_DOUBT for each in self.refused.values())

    def create_service(self, back_end: str) -> Sequence[str]:
        """Its addresses."""
        made = self._create(_SERVICES, manifests.service(self._owner, back_end))
        self._services.append(made["metadata"]["name"])
        return tuple(made["spec"]["clusterIPs"])

    def refresh(self) -> None:
        copy = self.replica.copy()
        by_name, self.lost = {each.pod.name: each for each in copy.items.values()}, copy.failure
        self.pods = {role: by_name.get(each.pod.name, each) for role, each in self.pods.items()}

    def log_of(self, role: str) -> str:
        return self._api.text(f"{PODS}/{manifests.name_of(self._run, role)}/log", limitBytes=2**16)

    def remove(self) -> Failure | None:
        """Why pods may be left. The Job and the Services go by themselves if they cannot be removed."""
        try:
            if self._may_have_pods:
                self._remove_pods(self._run)
            if self._may_have_job:
                self._remove_job(self._run)
        except ApiError as error:
            return error.failure if self._may_have_pods or error.cause in IN_DOUBT else None
        with suppress(ApiError):
            for name in self._services:
                self._api.delete(f"{_SERVICES}/{name}")
        return None

    def _create(self, path: str, manifest: Object) -> Object:
        try:
            return self._api.create(path, manifest)
        except ApiError as error:
            by_name = f"metadata.name={manifest['metadata']['name']}"
            found = list(self._api.items(path, fieldSelector=by_name)) if error.cause in IN_DOUBT else []
            if not found:
                raise
            return found[0]

    def _remove_pods(self, run: str) -> None:
        # With a grace period, a pod would stay until its kubelet confirms, which a broken one never does.
        self._api.delete(PODS, labelSelector=f"{LABEL}={run}", gracePeriodSeconds=0)

    def _remove_job(self, run: str) -> None:
        self._api.delete(f"{_JOBS}/{manifests.name_of(run)}", propagationPolicy="Background")


def _seen(item: Object) -> Seen:
    status = item.get("status", {})
    ends = (each.get("state", {}).get("terminated", {}) for each in status.get("containerStatuses", ()))
    addresses = tuple(each["ip"] for each in status.get("podIPs", ()))
    return Seen(pod_from(item), addresses, "".join(each.get("message", "") for each in ends))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The volumes of the nodes that are to be removed."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Mapping, Sequence

from ..._core.excerpts import quoted
from ..api import Api, Object
from ..scheduling.census import Target
from ..scheduling.demand import volume_from
from ..scheduling.selectors import HOSTNAME
from .model import Attachment, LeavingPod, LocalVolume
from .workloads import owner_of

ATTACHMENTS = "/apis/storage.k8s.io/v1/volumeattachments"


class Volumes:
    """It keeps only the PersistentVolumes that the leaving pods use, or that no other node reaches."""

    def __init__(self, api: Api, nodes: Mapping[str, Target], names: Sequence[str], pods: Sequence[LeavingPod]) -> None:
        """A volume outlives its Node, so each of `names` counts even if `nodes` lacks it."""
        self._api = api
        self._leaving = [nodes.get(name) or _named(name) for name in names]
        self._staying = [node for node in nodes.values() if not node.is_leaving]
        self._users: dict[str, list[str]] = {}
        for pod in pods:
            for claim in pod.claims:
                self._users.setdefault(claim, []).append(pod.node)
        self.by_claim: dict[str, Object] = {}
        """Without those whose claim is being deleted, as the next pod gets a new one."""
        self.claims: dict[str, str] = {}
        """By the name of the volume."""
        self.local = tuple(each for item in api.items("/api/v1/persistentvolumes") for each in self._take(item))

    def _take(self, item: Object) -> Iterator[LocalVolume]:
        spec, phase = item["spec"], item.get("status", {}).get("phase")
        if "claimRef" not in spec:
            return
        volume, claim = volume_from(item), "{namespace}/{name}".format(**{"namespace": "", **spec["claimRef"]})
        is_held = volume.choices and any(node.reaches(volume) for node in self._leaving)
        is_lost = is_held and not any(node.reaches(volume) for node in self._staying)
        if not (is_lost or claim in self._users):
            return
        nodes = tuple(node.name for node in self._leaving if node.reaches(volume))
        keys = {each.key for choice in volume.choices for term in choice for each in term}
        on_disk = "local" in spec or "hostPath" in spec
        is_zonal = not on_disk and all(key.endswith(("zone", "region")) for key in keys)
        if phase in ("Released", "Failed"):
            if is_lost and not is_zonal and spec.get("persistentVolumeReclaimPolicy") == "Retain":
                yield LocalVolume(volume.name, claim, nodes, "released_volume")
            return
        self.claims[volume.name] = claim
        if (is_lost or on_disk) and self._is_given_up(claim):
            return
        self.by_claim[claim] = item
        if is_lost:
            yield LocalVolume(volume.name, claim, nodes, "last_in_zone" if is_zonal else "local_volume")
        elif on_disk:
            yield LocalVolume(volume.name, claim, tuple(dict.fromkeys(self._users[claim])), "host_path")

    def _is_given_up(self, name: str) -> bool:
        claim = _find_claim(self._api, name)
        if claim is None or "deletionTimestamp" in claim["metadata"]:
            return True
        # The claim of an ephemeral volume goes with its pod.
        return any(each["kind"] == "Pod" for each in claim["metadata"].get("ownerReferences", ()))


def is_gone_for_good(api: Api, name: str) -> bool:
    """Whether the claim is deleted, and has no operator that may make it again."""
    claim = _find_claim(api, name)
    return claim is None or ("deletionTimestamp" in claim["metadata"] and not owner_of(claim))


def _find_claim(api: Api, name: str) -> Object | None:
    return api.find("/api/v1/namespaces/{}/persistentvolumeclaims/{}".format(*name.split("/")))


def read_attachments(api: Api, nodes: Sequence[str]) -> tuple[list[Attachment], Counter[tuple[str, str]]]:
    """Those of `nodes`; and how many there are for each node of the cluster and each driver."""
    own: list[Attachment] = []
    counts: Counter[tuple[str, str]] = Counter()
    for item in api.items(ATTACHMENTS):
        spec = item["spec"]
        counts[spec["nodeName"], spec["attacher"]] += 1
        if spec["nodeName"] in nodes:
            error = quoted(item.get("status", {}).get("detachError", {}).get("message", ""))
            volume = spec["source"].get("persistentVolumeName") or item["metadata"]["name"]
            own.append(Attachment(volume, spec["nodeName"], error=error))
    return own, counts


def _named(name: str) -> Target:
    return Target({"metadata": {"name": name, "labels": {HOSTNAME: name}}}, is_leaving=True)

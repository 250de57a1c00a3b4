# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""An EKS Anywhere cluster and its Hardware, reduced to names, counts and labels: the rest holds secrets."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Dict, Optional, Tuple
from urllib.parse import quote

if TYPE_CHECKING:
    from .api import Api, Object

GROUP = "anywhere.eks.amazonaws.com"
_HARDWARE = "/apis/tinkerbell.org/v1alpha1/namespaces/eksa-system/hardware"
_OWNER = "v1alpha1.tinkerbell.org/ownerName"


@dataclass(frozen=True)
class FleetQuestion:
    namespace: str
    name: str


@dataclass(frozen=True)
class WorkerGroup:
    name: str
    count: int
    kubernetes_version: str


@dataclass(frozen=True)
class LiveCluster:
    kubernetes_version: str
    eksa_version: str
    os_image: Optional[str]
    """The fingerprint of the datacenter's osImageURL."""
    manages_itself: bool
    control_planes: int
    workers: Tuple[WorkerGroup, ...]


@dataclass(frozen=True)
class Hardware:
    name: str
    labels: Dict[str, str]
    free: bool


@dataclass(frozen=True)
class Fleet:
    cluster: Optional[LiveCluster] = None
    hardware: Tuple[Hardware, ...] = ()


def fingerprint(url: str) -> str:
    """The URL may be signed, and is only compared."""
    return sha256(url.encode()).hexdigest()


def read_fleet(api: Api, question: FleetQuestion) -> Fleet:
    def find(plural: str, name: str) -> Object | None:
        return api.find(f"/apis/{GROUP}/v1alpha1/namespaces/{quote(question.namespace, '')}/{plural}/{quote(name, '')}")

    cluster = find("clusters", question.name)
    if not cluster:
        return Fleet()
    spec = cluster["spec"]
    datacenter = find("tinkerbelldatacenterconfigs", spec.get("datacenterRef", {}).get("name", question.name))
    live = LiveCluster(
        spec.get("kubernetesVersion", ""),
        spec.get("eksaVersion") or "",
        fingerprint(datacenter["spec"].get("osImageURL", "")) if datacenter else None,
        spec.get("managementCluster", {}).get("name", "") in ("", question.name),
        spec["controlPlaneConfiguration"]["count"],
        tuple(
            WorkerGroup(group.get("name", "md-0"), group.get("count", 1), group.get("kubernetesVersion", ""))
            for group in spec.get("workerNodeGroupConfigurations") or ()
        ),
    )
    labels = {each["metadata"]["name"]: each["metadata"].get("labels") or {} for each in api.items(_HARDWARE)}
    return Fleet(live, tuple(Hardware(name, own, _OWNER not in own) for name, own in labels.items()))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Nodes, reduced to what the checks read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from .._core.fingerprints import fingerprint
from .api import Api, Object

OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"
"""The taint by which an operator says that a node is off, so that its pods are deleted without its kubelet."""


@dataclass(frozen=True)
class Node:
    name: str
    addresses: Tuple[str, ...] = ()
    """Its InternalIPs."""
    ready: bool = False
    kubelet: str = ""
    runtime: str = ""
    """Such as `containerd://2.2.3`."""
    pod_ranges: Tuple[str, ...] = ()
    machine_id: str = ""
    """A fingerprint, as is the next."""
    product_uuid: str = ""
    control_plane: bool = False
    silent: bool = False
    """Whether its kubelet has stopped reporting."""
    cordoned: bool = False
    taints: Tuple[str, ...] = ()
    """The keys of those that keep pods away."""


def node_from(item: Object) -> Node:
    spec, info = item.get("spec", {}), item.get("status", {}).get("nodeInfo", {})
    return Node(
        name=item["metadata"]["name"],
        addresses=addresses_in(item),
        ready=is_ready(item),
        kubelet=info.get("kubeletVersion", ""),
        runtime=info.get("containerRuntimeVersion", ""),
        pod_ranges=tuple(spec.get("podCIDRs", ())),
        machine_id=fingerprint(info.get("machineID", "")),
        product_uuid=fingerprint(info.get("systemUUID", "")),
        control_plane="node-role.kubernetes.io/control-plane" in item["metadata"].get("labels", {}),
        silent=_readiness(item) == "Unknown",
        cordoned=bool(spec.get("unschedulable")),
        taints=tuple(each["key"] for each in spec.get("taints", ()) if each["effect"] != "PreferNoSchedule"),
    )


def is_ready(item: Object) -> bool:
    return _readiness(item) == "True"


def _readiness(item: Object) -> str:
    conditions = item.get("status", {}).get("conditions", ())
    return next((each["status"] for each in conditions if each["type"] == "Ready"), "Unknown")


def addresses_in(item: Object) -> Tuple[str, ...]:
    return tuple(
        each["address"] for each in item.get("status", {}).get("addresses", ()) if each["type"] == "InternalIP"
    )


def read_nodes(api: Api) -> Tuple[Node, ...]:
    return tuple(map(node_from, api.items("/api/v1/nodes")))

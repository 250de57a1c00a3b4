# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Nodes, reduced to what the checks read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from .._core.fingerprints import fingerprint
from .api import Api, Object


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


def node_from(item: Object) -> Node:
    status = item.get("status", {})
    info = status.get("nodeInfo", {})
    return Node(
        name=item["metadata"]["name"],
        addresses=addresses_in(item),
        ready=any(each["type"] == "Ready" and each["status"] == "True" for each in status.get("conditions", ())),
        kubelet=info.get("kubeletVersion", ""),
        runtime=info.get("containerRuntimeVersion", ""),
        pod_ranges=tuple(item.get("spec", {}).get("podCIDRs", ())),
        machine_id=fingerprint(info.get("machineID", "")),
        product_uuid=fingerprint(info.get("systemUUID", "")),
        control_plane="node-role.kubernetes.io/control-plane" in item["metadata"].get("labels", {}),
    )


def addresses_in(item: Object) -> Tuple[str, ...]:
    return tuple(
        each["address"] for each in item.get("status", {}).get("addresses", ()) if each["type"] == "InternalIP"
    )


def read_nodes(api: Api) -> Tuple[Node, ...]:
    return tuple(map(node_from, api.items("/api/v1/nodes")))

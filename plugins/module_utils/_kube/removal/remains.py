# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What is left of removed nodes in the cluster, and how the workloads stand that ran on them."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Iterator, Sequence, Tuple

from ..api import Api, Object, server_version
from ..pods import pod_from
from ..settings import config_map
from .model import Workload
from .volumes import read_attachments
from .workloads import find_workload, workload_of

NODE, ATTACHMENT, BLOCK = "node", "attachment", "address_block"
_PAUSE = 2.0


@dataclass(frozen=True)
class Standing:
    workload: Workload
    wanted: int
    """How many of its pods should be Ready on other nodes."""
    ready: int = 0
    why: str = ""
    """What holds back one of those that are not."""


@dataclass(frozen=True)
class Remnant:
    kind: str
    name: str
    node: str


@dataclass(frozen=True)
class RemainsQuestion:
    nodes: Tuple[str, ...]
    workloads: Tuple[Standing, ...]
    seconds: float = 0.0
    """How long to wait for all to be well."""


@dataclass(frozen=True)
class Remains:
    version: str
    remnants: Tuple[Remnant, ...]
    workloads: Tuple[Standing, ...]
    blocks_unseen: bool = False
    """Whether Calico keeps its address blocks in etcd, outside the API."""

    @property
    def has_node(self) -> bool:
        return any(each.kind == NODE for each in self.remnants)

    @property
    def is_settled(self) -> bool:
        """Nothing deletes a Node that kubespray has left, so then there is nothing to wait for."""
        return self.has_node or (not self.remnants and all(each.ready >= each.wanted for each in self.workloads))


def read_remains(api: Api, question: RemainsQuestion) -> Remains:
    deadline, version = time.monotonic() + question.seconds, server_version(api)
    unseen = bool(config_map(api, "calico-config").get("etcd_endpoints"))
    while True:
        remnants, workloads = tuple(_remnants(api, question.nodes)), tuple(_standings(api, question))
        remains = Remains(version, remnants, workloads, unseen)
        if remains.is_settled or time.monotonic() + _PAUSE > deadline:
            return remains
        time.sleep(_PAUSE)


def _remnants(api: Api, nodes: Sequence[str]) -> Iterator[Remnant]:
    for node in nodes:
        if api.find(f"/api/v1/nodes/{node}"):
            yield Remnant(NODE, node, node)
        cilium = api.find(f"/apis/cilium.io/v2/ciliumnodes/{node}") or {}
        yield from (Remnant(BLOCK, cidr, node) for cidr in cilium.get("spec", {}).get("ipam", {}).get("podCIDRs", ()))
    yield from (Remnant(ATTACHMENT, each.volume, each.node) for each in read_attachments(api, nodes)[0])
    for item in api.items_if_served("/apis/crd.projectcalico.org/v1/blockaffinities"):
        if item["spec"].get("node") in nodes and item["spec"].get("deleted") != "true":
            yield Remnant(BLOCK, item["spec"]["cidr"], item["spec"]["node"])


def _standings(api: Api, question: RemainsQuestion) -> Iterator[Standing]:
    ordered = sorted(question.workloads, key=lambda each: each.workload.namespace)
    for namespace, group in groupby(ordered, lambda each: each.workload.namespace):
        found = {each.workload: replace(each, wanted=_still_wanted(api, each), ready=0, why="") for each in group}
        for item in api.items(f"/api/v1/namespaces/{namespace}/pods"):
            workload = workload_of(item)
            if workload and workload in found:
                found[workload] = _with_pod(found[workload], item, question.nodes)
        yield from found.values()


def _still_wanted(api: Api, standing: Standing) -> int:
    """A workload may have been scaled down or deleted meanwhile, and a Job may have completed."""
    item = find_workload(api, standing.workload)
    if item is None:
        return 0
    spec, status = item.get("spec", {}), item.get("status", {})
    if standing.workload.kind == "Job":
        left = spec.get("completions", standing.wanted) - status.get("succeeded", 0)
        return 0 if "completionTime" in status or spec.get("suspend") else int(min(standing.wanted, left))
    return int(min(standing.wanted, spec.get("replicas", standing.wanted)))


def _with_pod(standing: Standing, item: Object, removed: Sequence[str]) -> Standing:
    pod, bound_to = pod_from(item), item["spec"].get("nodeName")
    if bound_to in removed:
        return replace(standing, why=standing.why or f"{pod} is still bound to {bound_to}")
    if pod.ready:
        return replace(standing, ready=standing.ready + 1)
    if "deletionTimestamp" in item["metadata"] or pod.phase == "Succeeded":
        return standing
    return replace(standing, why=": ".join(filter(None, (f"{pod} is {pod.reason or 'not Ready'}", pod.message))))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cluster before a removal, read once. The pods of the other nodes are summed up as they arrive."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import compress
from typing import Any, Callable, Dict, Iterable, Iterator, Sequence, Tuple, TypeVar

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..api import Api, ApiError, Object, server_version
from ..nodes import Node, node_from
from ..scheduling.census import Census, Target
from ..scheduling.demand import Demand, demand_from
from ..scheduling.placement import Fit, Placement, Placements, place
from ..scheduling.selectors import Labels
from ..scheduling.usage import has_finished
from ..tokens import read_cluster_info
from . import model
from .evictions import read_budgets, try_evictions
from .model import Attachment, LeavingPod, RemovalQuestion, RemovalState
from .pods import fixed_claims, is_tied, leaving_pod
from .volumes import Volumes, is_gone_for_good, read_attachments
from .workloads import find_workload, is_built_in, name_of, owner_of, workload_of

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 60
"""How many times the timeout of one request the whole reading may take. It may have 150,000 pods to list."""
_OF_ONE_STEP = 6


def read_removal(api: Api, question: RemovalQuestion) -> RemovalState:
    """Raises if the Nodes, or the pods of those in question, cannot be read."""
    reader = _Reader(api, question.nodes)
    readers: dict[str, Callable[[], object]] = {
        model.CLUSTER_ID: lambda: api.get("/api/v1/namespaces/kube-system")["metadata"]["uid"],
        model.EVICTIONS: lambda: try_evictions(api, reader.evicted),
        model.BUDGETS: lambda: tuple(read_budgets(api, reader.evicted)),
        model.VOLUMES: lambda: reader.volumes.local,
        model.ATTACHMENTS: reader.attachments,
        model.PLACEMENTS: reader.placements,
    }
    parts: dict[str, Any] = {}
    unread = {}
    for name in question.parts:
        try:
            parts[name] = readers[name]()
        except ApiError as error:  # noqa: PERF203
            unread[name] = error.failure
    version = server_version(api)
    pods = tuple(reader.pods.values())
    return RemovalState(version, tuple(reader.nodes), read_cluster_info(api).server, pods, **parts, unread=unread)


class _Reader:
    def __init__(self, api: Api, names: Sequence[str]) -> None:
        self._api, self._names = api, names
        self.nodes: list[Node] = []
        self._targets: dict[str, Target] = {}
        for item in api.items("/api/v1/nodes"):
            self.nodes.append(node := node_from(item))
            self._targets[node.name] = Target(item, is_leaving=node.name in names)
        own = self._each(self._pods_on, [name for name in names if name in self._targets])
        items = [pod for pods in own for pod in pods]
        owners = list(dict.fromkeys(filter(None, map(owner_of, items))))
        self._controllers = dict(zip(owners, self._each(partial(find_workload, api), owners)))
        self._items = {name_of(pod): pod for pod in items}
        active = Counter(
            owner_of(pod) for pod in items if not (has_finished(pod) or "deletionTimestamp" in pod["metadata"])
        )
        self.pods = {name_of(pod): self._leaving_pod(pod, active[owner_of(pod)]) for pod in items}
        self.pods.update({pod.name: replace(pod, moves=True) for pod in self._replaced_in_vain()})
        self.evicted = [pod for pod in items if not self.pods[name_of(pod)].stays]

    @cached_property
    def volumes(self) -> Volumes:
        return Volumes(self._api, self._targets, self._names, list(self.pods.values()))

    def attachments(self) -> Tuple[Attachment, ...]:
        own, _counts = self._attachments
        return tuple(replace(each, claim=self.volumes.claims.get(each.volume, "")) for each in own)

    def placements(self) -> Placements:
        api, namespaces = self._api, lru_cache(maxsize=None)(self._namespaces)

        def demand(pod: LeavingPod) -> tuple[Object, Demand]:
            item = self._items[pod.name]
            template = (self._controller_of(item) or {}).get("spec", {}).get("template", {})
            volumes = [self.volumes.by_claim[claim] for claim in pod.claims if claim in self.volumes.by_claim]
            pinned_to = pod.node if pod.tied_by else template.get("spec", {}).get("nodeName", "")
            return item, demand_from(item, volumes, pinned_to, namespaces)

        stranded = self._without_claim()
        moving = {name: demand(pod) for name, pod in self.pods.items() if pod.moves and name not in stranded}
        if not moving:
            return Placements(stranded)
        census = Census(self._targets, moving, namespaces)
        for pod in api.items("/api/v1/pods", limit=500):
            census.count(pod)
        if any(self.pods[name].claims for name in moving):
            for csi_node in api.items("/apis/storage.k8s.io/v1/csinodes"):
                census.limit_volumes(csi_node, self._attachments[1])
        placed = place(census)
        return replace(placed, pods={**placed.pods, **stranded})

    def _leaving_pod(self, item: Object, evicted: int) -> LeavingPod:
        pod = leaving_pod(item, self._controller_of(item), self._api.now(), evicted)
        if not (pod.workload and pod.moves and is_tied(item)):
            return pod
        # Rook, for one, keeps a Deployment for each node.
        above = find_workload(self._api, pod.workload) if pod.workload.kind == "Deployment" else None
        keeper = owner_of(above) if above else pod.workload
        return replace(pod, tied_by=keeper.kind) if keeper and not is_built_in(keeper) else pod

    def _replaced_in_vain(self) -> Iterator[LeavingPod]:
        """Kubernetes evicts a dead node's pods after 5 minutes. One whose replacement got no node stands for that."""
        dead = {node.name for node in self.nodes if node.silent}
        evicted = [
            pod
            for pod in self.pods.values()
            if pod.node in dead
            and pod.overdue is not None
            and pod.workload
            and not (pod.moves or pod.stays or pod.finished)
        ]
        unbound = self._pods_on("") if evicted else []
        waiting = Counter(workload_of(item) for item in unbound if not has_finished(item))
        for pod in evicted:
            if waiting[pod.workload]:
                waiting[pod.workload] -= 1
                yield pod

    def _without_claim(self) -> Dict[str, Placement]:
        controllers = {name: self._controller_of(self._items[name]) for name, pod in self.pods.items() if pod.moves}
        needed = {name: fixed_claims(controller or {}) for name, controller in controllers.items()}
        claims = sorted({claim for own in needed.values() for claim in own})
        gone = set(compress(claims, self._each(partial(is_gone_for_good, self._api), claims)))
        lost = {name: gone.intersection(own) for name, own in needed.items()}
        return {name: Placement(Fit.NO_NODE, lost_claim=min(own)) for name, own in lost.items() if own}

    @cached_property
    def _attachments(self) -> Any:
        return read_attachments(self._api, self._names)

    def _controller_of(self, pod: Object) -> Object | None:
        owner = owner_of(pod)
        return self._controllers[owner] if owner else None

    def _pods_on(self, node: str) -> list[Object]:
        return list(self._api.items("/api/v1/pods", fieldSelector=f"spec.nodeName={node}"))

    def _namespaces(self) -> Dict[str, Labels]:
        items = (each["metadata"] for each in self._api.items("/api/v1/namespaces"))
        return {each["name"]: each.get("labels", {}) for each in items}

    def _each(self, read: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        limit = _OF_ONE_STEP * self._api.timeout

        def late(_item: Item) -> Result:
            raise ApiError("timeout", f"the API server had not finished answering after {spoken(limit)}")

        return side_by_side(read, list(items), timeout=limit, late=late)

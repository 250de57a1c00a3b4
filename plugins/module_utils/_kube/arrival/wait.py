# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Waits for all expected nodes at once, by one watch on each kind of object."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from typing import Any, Callable, Optional, Tuple

from ..._core.durations import spoken
from ..api import AWAY, Api, ApiError, Failure, Object, server_version
from ..nodes import addresses_in
from ..pods import Pod, pod_from
from ..replica import Copy, Replica, following
from .model import LEASES, Arrivals, Expected, Lease, NodeState, Request
from .objects import agent_from, lease_from, request_from, state_from
from .stages import Stage, stage_of

PATIENCE = 6
"""How many times the timeout of one request a wait may overrun, to finish reading the lists of a large cluster."""
TICK = 0.05
_CATCH_UP = 0.5  # for a watch that goes on from an earlier wait to deliver what happened in between


@dataclass(frozen=True)
class WaitQuestion:
    expected: Expected
    seconds: float
    awaited: Tuple[Stage, ...] = ()
    """Those of the stages after SETTLING that are waited for."""
    given_up: Tuple[str, ...] = ()
    earlier: Optional[Arrivals] = None
    """The answer to the last question, where a long wait is made in slices."""

    def is_answered(self, seen: Arrivals) -> bool:
        names = seen.names(self.expected)
        return len(names) >= max(self.expected.count, 1) and all(
            name in self.given_up or stage_of(name, seen, self.expected, self.awaited).final for name in names
        )


def wait_for_nodes(api: Api, question: WaitQuestion) -> Arrivals:
    """Raises only if the Nodes could never be read. It retries after a later loss, which else is the `outage`."""
    started, earlier = time.monotonic(), question.earlier
    end = started + question.seconds
    try:
        version = _greet(api, end)
    except ApiError as error:
        if earlier is None:
            raise
        return replace(earlier, outage=error.failure)
    offset = api.now() - time.monotonic()
    replicas = _replicas(question, lambda: time.monotonic() + offset)
    with following(api, replicas.values()):
        time.sleep(_CATCH_UP if earlier else 0)
        while True:
            time.sleep(TICK)
            copies = {kind: replica.copy() for kind, replica in replicas.items()}
            if copies["nodes"].refused and (refusal := copies["nodes"].failure):
                raise _refused(refusal, question.expected.selector)
            behind = [each for each in copies.values() if not (each.version or each.refused)]
            seen, now = _arrivals(copies, time.monotonic() + offset, version), time.monotonic()
            if not behind and (now >= end or question.is_answered(seen)):
                return seen
            if now >= end and (failure := next((each.failure for each in behind if each.failure), None)):
                return replace(seen, outage=failure)
            if now >= end + PATIENCE * api.timeout:
                message = f"the API server had not finished answering after {spoken(now - started)}"
                return replace(seen, outage=Failure("timeout", message))


def _refused(refusal: Failure, selector: str) -> ApiError:
    if selector and refusal.cause == "bad_request":
        return ApiError("bad_selector", f"the selector {selector} is not valid: {refusal.message}")
    return ApiError(refusal.cause, refusal.message)


def _greet(api: Api, end: float) -> str:
    """The cluster's version, once the API server is there."""
    while True:
        try:
            return server_version(api)
        except ApiError as error:  # noqa: PERF203 - the retry is the point
            if error.cause not in AWAY or time.monotonic() + 1 >= end:
                raise
            time.sleep(1)


def _replicas(question: WaitQuestion, clock: Callable[[], float]) -> dict[str, Replica[Any]]:
    expected, earlier = question.expected, question.earlier
    names, addresses = set(expected.names), set(expected.addresses.values())

    def wanted(name: str) -> bool:
        return not names or name in names

    def node(item: Object, previous: NodeState | None) -> NodeState | None:
        if names:
            counts = item["metadata"]["name"] in names or not addresses.isdisjoint(addresses_in(item))
        else:  # a pool's nodes that are on their way out do not count
            counts = "deletionTimestamp" not in item["metadata"]
        return state_from(item, previous, clock()) if counts else None

    def lease(item: Object, _previous: object) -> Lease | None:
        return lease_from(item) if wanted(item["metadata"]["name"]) else None

    def request(item: Object, _previous: object) -> Request | None:
        found = request_from(item)
        return found if found and wanted(found.node) else None

    def pod(item: Object, _previous: object) -> Pod | None:
        bound = item["spec"].get("nodeName")
        found = None if bound and not wanted(bound) else pod_from(item)  # most pods of a fleet are not worth reducing
        return found if found and found.daemonset and wanted(found.node) else None

    def replica(kind: str, path: str, reduce: Callable[[Object, Any], object], **selectors: str) -> Replica[Any]:
        known = earlier is not None and kind not in earlier.unread
        copy = Copy(getattr(earlier, kind), earlier.versions.get(kind, "")) if earlier and known else None
        return Replica(path, reduce, copy, **selectors)

    # A field selector takes one value. It spares the commonest case the leases and pods of a whole fleet.
    only = expected.names[0] if len(names) == 1 else ""
    lease_path = f"/apis/coordination.k8s.io/v1/namespaces/{LEASES}/leases"
    replicas = {
        "nodes": replica("nodes", "/api/v1/nodes", node, labelSelector=expected.selector),
        "leases": replica("leases", lease_path, lease, fieldSelector=only and f"metadata.name={only}"),
        "requests": replica("requests", "/apis/certificates.k8s.io/v1/certificatesigningrequests", request),
    }
    if Stage.AGENTS in question.awaited:
        of_agents = {"labelSelector": "pod-template-generation", "fieldSelector": only and f"spec.nodeName={only}"}
        replicas["agents"] = replica("agents", "/apis/apps/v1/daemonsets", lambda item, _previous: agent_from(item))
        replicas["pods"] = replica("pods", "/api/v1/pods", pod, **of_agents)
    return replicas


def _arrivals(copies: dict[str, Copy[Any]], now: float, version: str) -> Arrivals:
    lists: dict[str, Any] = {kind: each.items for kind, each in copies.items()}
    return Arrivals(
        now=now,
        version=version,
        versions={kind: each.version for kind, each in copies.items()},
        unread={kind: each.failure for kind, each in copies.items() if each.refused and each.failure},
        **lists,
    )

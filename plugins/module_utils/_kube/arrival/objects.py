# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""From the API's objects to the records of an arrival."""

from __future__ import annotations

import base64

from ..._core.certificates import node_in
from ..._core.excerpts import quoted
from ..api import Object
from ..daemonsets import Taint, daemonset_from
from ..nodes import node_from
from ..timestamps import parse_time
from .model import Agent, Condition, Decision, Lease, NodeState, Request

_PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")
_CLIENT, _SERVING = "kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving"


def state_from(item: Object, previous: NodeState | None, now: float) -> NodeState:
    metadata, spec, node = item["metadata"], item.get("spec", {}), node_from(item)
    conditions = {each["type"]: each for each in item.get("status", {}).get("conditions", ())}
    ready = conditions.get("Ready", {})
    changed = ready.get("lastTransitionTime") or ""
    if previous:
        since = previous.since if (previous.changed, previous.node.ready) == (changed, node.ready) else now
    else:  # the node's own clock may be wrong in either direction
        since = min(now, max(parse_time(changed) or now, parse_time(metadata["creationTimestamp"]) or 0))
    return NodeState(
        node=node,
        readiness=_condition(ready) if ready else None,
        changed=changed,
        since=since,
        heartbeat=parse_time(ready.get("lastHeartbeatTime")) or 0,
        pressures=tuple(_condition(conditions[kind]) for kind in _PRESSURES if _holds(conditions.get(kind))),
        labels=metadata.get("labels", {}),
        taints=tuple(Taint(each["key"], each.get("value", ""), each["effect"]) for each in spec.get("taints", ())),
        cordoned=bool(spec.get("unschedulable")),
    )


def lease_from(item: Object) -> Lease:
    """The kubelet writes renewTime by its own clock, whereas the API server stamps each writer's last change."""
    spec = item.get("spec", {})
    written = [each.get("time") for each in item["metadata"].get("managedFields", ()) if "f:renewTime" in str(each)]
    renewed = max(parse_time(each) or 0 for each in written or [spec.get("renewTime")])
    return Lease(renewed, spec.get("leaseDurationSeconds", 40))


def request_from(item: Object) -> Request | None:
    """None for a request that is not a kubelet's."""
    spec, status = item["spec"], item.get("status", {})
    if spec["signerName"] not in (_CLIENT, _SERVING):
        return None
    conditions = {each["type"]: each for each in status.get("conditions", ()) if _holds(each)}
    last = next((kind for kind in ("Denied", "Failed", "Approved") if kind in conditions), "Pending")
    condition, created = conditions.get(last, {}), parse_time(item["metadata"]["creationTimestamp"]) or 0
    return Request(
        name=item["metadata"]["name"],
        node=node_in(base64.b64decode(spec["request"]).decode(errors="replace")),
        decision=Decision.ISSUED if status.get("certificate") else Decision(last.lower()),
        serving=spec["signerName"] == _SERVING,
        created=created,
        decided=parse_time(condition.get("lastUpdateTime")) or created,
        requester=spec.get("username", ""),
        reason=quoted(condition.get("message") or condition.get("reason", "")),
    )


def agent_from(item: Object) -> Agent | None:
    """None for a DaemonSet that is being deleted, and so makes no more pods."""
    status = item.get("status", {})
    if "deletionTimestamp" in item["metadata"]:
        return None
    return Agent(daemonset_from(item), status.get("desiredNumberScheduled", 0), status.get("numberReady", 0))


def _holds(condition: Object | None) -> bool:
    return condition is not None and condition["status"] == "True"


def _condition(item: Object) -> Condition:
    return Condition(item["type"], item["status"], item.get("reason", ""), quoted(item.get("message", "")))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What every cluster tells of joins: Nodes, certificate requests and events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterator, Sequence

from ..._core.excerpts import quoted
from ..._core.tables import at
from ..api import Api, Object
from ..arrival.model import Decision, Request
from ..arrival.objects import request_from
from ..arrival.quarantine import TAINT_KEY
from ..timestamps import parse_time
from .fields import changed, condition, created, holds, reason
from .model import Discard, Quarantined, Unready

_REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"


@dataclass(frozen=True)
class Member:
    name: str
    ready: bool
    cluster: str
    """NAMESPACE/NAME of the Cluster API Cluster that made it."""


def read_members(api: Api) -> Iterator[Member | Unready | Quarantined]:
    for item in api.items("/api/v1/nodes"):
        metadata, ready = item["metadata"], condition(item, "Ready")
        cluster = (
            at(metadata, "annotations", f"cluster.x-k8s.io/cluster-{key}") or "" for key in ("namespace", "name")
        )
        yield Member(metadata["name"], holds(ready), "/".join(cluster))
        if not holds(ready) and "deletionTimestamp" not in metadata:
            # The kubelet dates the condition by its own clock, which may be behind.
            yield Unready(metadata["name"], created(item), max(created(item), changed(ready)), reason(item, ready))
        for taint in () if "deletionTimestamp" in metadata else at(item, "spec", "taints") or ():
            if (taint.get("key"), taint.get("effect")) == (TAINT_KEY, "NoSchedule"):
                yield Quarantined(metadata["name"], parse_time(taint.get("timeAdded")) or _taints_written(item))


def _taints_written(node: Object) -> float:
    """A NoSchedule taint usually has no time. The list is written as a whole, so its last writer has left it in."""
    writers = [
        each
        for each in node["metadata"].get("managedFields", ())
        if "f:taints" in (at(each, "fieldsV1", "f:spec") or ())
    ]
    return max([created(node), *(parse_time(each.get("time")) or 0 for each in writers)])


def read_requests(api: Api) -> Iterator[Request]:
    items = api.items(_REQUESTS, fieldSelector="spec.signerName=kubernetes.io/kube-apiserver-client-kubelet")
    return filter(None, map(request_from, items))


def unanswered(requests: Sequence[Request], members: Sequence[Member]) -> tuple[Request, ...]:
    """A request stays for a day, also after its node has asked again or has got in."""
    ordered = sorted(requests, key=lambda each: (each.created, each.decision is Decision.ISSUED))
    latest = {each.node or each.name: each for each in ordered}
    ready = {each.name for each in members if each.ready}
    return tuple(each for each in latest.values() if each.decision is not Decision.ISSUED and each.node not in ready)


def read_discards(api: Api) -> Iterator[Discard]:
    """The first reason is cluster-autoscaler's, the second a MachineHealthCheck's."""
    for why in ("DeleteUnregistered", "MachineMarkedUnhealthy"):
        for event in api.items("/api/v1/events", fieldSelector=f"reason={why}"):
            about, when = event["involvedObject"], parse_time(event.get("lastTimestamp")) or created(event)
            if why == "DeleteUnregistered":
                machine = quoted(event.get("message", "").rpartition(" ")[2])
                yield Discard("cluster-autoscaler", machine, when, unregistered=True)
            else:  # the Machine is gone, and only its generated name tells its set
                name = about.get("name", "")
                yield Discard(f"{about.get('namespace')}/{name.rpartition('-')[0]}", name, when, unregistered=False)

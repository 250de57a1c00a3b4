# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The fields that custom resources have in common."""

from __future__ import annotations

from ..._core.excerpts import quoted
from ..._core.redaction import redact
from ..._core.tables import at
from ..api import Object
from ..timestamps import parse_time
from .model import Kind, Ref


def ref_of(kind: Kind, item: Object) -> Ref:
    return Ref(kind, item["metadata"]["name"], item["metadata"].get("namespace", ""))


def created(item: Object) -> float:
    return parse_time(item["metadata"].get("creationTimestamp")) or 0


def condition(item: Object, name: str) -> Object:
    """Empty if there is none. Cluster API's v1beta1 keeps the conditions of its successor in a second list."""
    listed = (*(at(item, "status", "conditions") or ()), *(at(item, "status", "v1beta2", "conditions") or ()))
    return next((each for each in listed if each.get("type") == name), {})


def holds(found: Object) -> bool:
    return found.get("status") == "True"


def changed(found: Object) -> float:
    return parse_time(found.get("lastTransitionTime")) or 0


def reason(item: Object, found: Object) -> str:
    """Why a condition does not hold, in its controller's words."""
    return "" if holds(found) else _sentence(item, found.get("reason"), found.get("message"))


def failure(item: Object) -> str:
    status = at(item, "status", "deprecated", "v1beta1") or item.get("status") or {}
    return _sentence(item, status.get("failureReason"), status.get("failureMessage"))


def spec_changed(item: Object) -> float | None:
    """When a writer of the spec last wrote. None if that is not known, as after `kubectl scale`."""
    writers = [each for each in item["metadata"].get("managedFields", ()) if "f:spec" in each.get("fieldsV1", {})]
    times = [parse_time(each.get("time")) or 0 for each in writers]
    return max(times) if times and all(times) else None


def last_written(item: Object) -> float:
    return max(
        [created(item), *(parse_time(at(each, "time")) or 0 for each in item["metadata"].get("managedFields", ()))]
    )


def _sentence(item: Object, *parts: str | None) -> str:
    """A controller may quote a machine's bootstrap data, which holds its token."""
    return redact(quoted(": ".join(filter(None, parts))), (item["metadata"]["name"], at(item, "status", "nodeName")))

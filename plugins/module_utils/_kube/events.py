# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The warnings that the cluster has recorded about some nodes and pods."""

from __future__ import annotations

import re
from math import inf
from typing import Collection, Dict, Tuple

from .._core.excerpts import last_distinct
from .api import Api, ApiError
from .timestamps import parse_time

_RECENT = 900
_SHOWN = 2
_ASKED_BY_NAME = 10
# A kubelet reports the first two as it starts; the last says again what a pod's status says.
_NOISE = re.compile(r"invalid capacity 0|failed to sync \w+ cache|^Error: (ErrImagePull|ImagePullBackOff)$")
_REPEATED = "(combined from similar events): "


def read_warnings(api: Api, subjects: Collection[str]) -> Dict[str, Tuple[str, ...]]:
    """The last few for each node NAME and pod NAMESPACE/NAME. They only illustrate, so an error yields none."""
    if not subjects:
        return {}
    wanted = set(subjects)
    found: dict[str, list[tuple[float, str]]] = {}
    try:
        starts = _starts(api, {name for name in wanted if "/" not in name})
        for event in api.items("/api/v1/events", fieldSelector="type=Warning", limit=1000):
            about, message = event["involvedObject"], event.get("message", "").replace(_REPEATED, "")
            name = about.get("name", "")
            subject = {"Node": name, "Pod": f"{about.get('namespace')}/{name}"}.get(about.get("kind"), "")
            when = parse_time(event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]) or 0
            is_own = about.get("kind") == "Pod" or when >= starts.get(name, inf)
            if subject in wanted and is_own and not _NOISE.search(message) and api.now() - when < _RECENT:
                found.setdefault(subject, []).append((when, f"event {event.get('reason', '')}: {message}"))
    except ApiError:
        return {}
    return {name: last_distinct((line for _when, line in sorted(lines)), _SHOWN) for name, lines in found.items()}


def _starts(api: Api, names: Collection[str]) -> Dict[str, float]:
    """When each Node was made. Its events bear only its name, which an earlier Node may have had too."""
    few = len(names) <= _ASKED_BY_NAME
    nodes = filter(None, (api.find(f"/api/v1/nodes/{name}") for name in names)) if few else api.items("/api/v1/nodes")
    return {each["metadata"]["name"]: parse_time(each["metadata"]["creationTimestamp"]) or 0 for each in nodes}

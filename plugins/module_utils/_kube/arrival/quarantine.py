# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The taint that keeps workloads off a new node until it has passed.

The kubelet registers with it. Kubespray's `node_taints` would come too late, after the node is Ready. A kubelet applies
the setting only when it creates its Node, so a restart does not bring the taint back.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Tuple

from ..._core.concurrency import side_by_side
from ..api import Api, ApiError, Failure
from ..daemonsets import Taint

TAINT_KEY = "scaleguard.kube/unproven"
TAINT = Taint(TAINT_KEY, "", "NoSchedule")
PATIENCE = 6
"""How many times the timeout of one request all nodes together may take."""
_ATTEMPTS = 5


@dataclass(frozen=True)
class TaintQuestion:
    nodes: Tuple[str, ...]
    present: bool


@dataclass(frozen=True)
class Tainting:
    failures: Dict[str, Failure] = field(default_factory=dict)
    """By node."""


def set_taint(api: Api, question: TaintQuestion) -> Tainting:
    api.get("/api")  # so that another control-plane host is tried if this one's API server is away

    def change(node: str) -> Failure | None:
        failure = None
        for _attempt in range(_ATTEMPTS):
            try:
                _change(api, f"/api/v1/nodes/{node}", present=question.present)
            except ApiError as error:  # noqa: PERF203 - the retry is the point
                failure = error.failure
                if error.cause != "conflict":
                    break
            else:
                return None
        return failure

    late = Failure("timeout", "the API server was too slow to change all nodes")
    failures = side_by_side(change, question.nodes, timeout=PATIENCE * api.timeout, late=lambda _node: late)
    return Tainting({node: failure for node, failure in zip(question.nodes, failures) if failure})


def _change(api: Api, path: str, *, present: bool) -> None:
    """A patch replaces the whole list, so it holds only for the version that was read."""
    node = api.get(path)
    taints = [each for each in node["spec"].get("taints", ()) if each["key"] != TAINT_KEY]
    taints += [{"key": TAINT.key, "effect": TAINT.effect}] if present else []
    api.patch(path, {"metadata": {"resourceVersion": node["metadata"]["resourceVersion"]}, "spec": {"taints": taints}})

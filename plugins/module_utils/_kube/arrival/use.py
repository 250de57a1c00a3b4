# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What is asked once, after the wait: each kubelet's answer, the nodes' ordinary pods, metrics and events."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Dict, Optional, Tuple

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..api import Api, ApiError, Failure
from ..events import read_warnings
from ..pods import pod_from

PATIENCE = 4
"""How many times the timeout of one request all nodes together may take."""
LATE = "not_reached"


@dataclass(frozen=True)
class NodeReadingQuestion:
    nodes: Tuple[str, ...] = ()
    subjects: Tuple[str, ...] = ()
    """The nodes and pods whose warnings are wanted."""
    spared: Tuple[str, ...] = ()
    """Those of `nodes` whose kubelets are not to be asked."""


@dataclass(frozen=True)
class NodeUse:
    kubelet: Optional[Failure] = None
    """Why the API server got no answer from the kubelet."""
    creating: Tuple[str, ...] = ()
    """Pods on the pod network that have no container yet."""


@dataclass(frozen=True)
class NodeReadings:
    nodes: Dict[str, NodeUse] = field(default_factory=dict)
    unmeasured: Tuple[str, ...] = ()
    """The nodes that the metrics API lacks, where it has others."""
    warnings: Dict[str, Tuple[str, ...]] = field(default_factory=dict)


def read_node_use(api: Api, question: NodeReadingQuestion) -> NodeReadings:
    api.get("/api")  # so that an API server which is away is not taken for kubelets that are
    limit = PATIENCE * api.timeout
    late = NodeUse(Failure(LATE, f"its turn had not come after {spoken(limit)}"))
    uses = side_by_side(
        lambda name: _use(api, name, spared=name in question.spared),
        question.nodes,
        timeout=limit,
        late=lambda _name: late,
        workers=32,
    )
    if any(use.kubelet for use in uses):
        api.get("/api")  # it may have gone since
    subjects = (*question.subjects, *(pod for use in uses for pod in use.creating))
    return NodeReadings(dict(zip(question.nodes, uses)), _unmeasured(api, question.nodes), read_warnings(api, subjects))


def _use(api: Api, node: str, *, spared: bool) -> NodeUse:
    try:
        pods = [pod_from(item) for item in api.items("/api/v1/pods", fieldSelector=f"spec.nodeName={node}")]
    except ApiError:
        pods = []  # they can only add a warning where no smoke pod is tried
    creating = (pod for pod in pods if pod.reason in ("ContainerCreating", "PodInitializing"))
    use = NodeUse(creating=tuple(str(pod) for pod in creating if not pod.host_network))
    if spared:
        return use
    try:
        # The API server takes the same address, port and credentials for this as for logs and exec.
        api.text(f"/api/v1/nodes/{node}/proxy/healthz/ping")
    except ApiError as error:
        return replace(use, kubelet=error.failure)
    return use


def _unmeasured(api: Api, nodes: Tuple[str, ...]) -> Tuple[str, ...]:
    try:
        items = api.items("/apis/metrics.k8s.io/v1beta1/nodes") if nodes else ()
        measured = {item["metadata"]["name"] for item in items}
    except ApiError:
        return ()  # a metrics API that is absent or down does not have the old nodes either
    return tuple(name for name in nodes if name not in measured) if measured.difference(nodes) else ()

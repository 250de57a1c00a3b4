# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the DaemonSets run on a node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ....module_utils._checks.cluster import unread
from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._kube.arrival.model import Agent, Arrivals, Expected, NodeState
from ....module_utils._kube.arrival.stages import agents_of, broken_everywhere, is_silent, works
from ....module_utils._kube.arrival.symptoms import symptom_in
from ....module_utils._kube.arrival.use import NodeReadings
from ....module_utils._kube.pods import Pod
from ..._engine.checks import check
from ..._engine.inputs import BlockedError
from ..._inputs.post_scale.nodes import ReadyFindings, why_not_ready
from ..._inputs.post_scale.quarantine import Afterwards

Warnings = Mapping[str, Sequence[str]]


@check(
    "node.agents",
    "Each DaemonSet that should run on the node has a Ready pod there.",
    fix="Read `kubectl describe` and the previous log of the pod, or describe the DaemonSet that has none. Make its "
    "image reachable, and room for its requests and ports.",
)
def agents(
    state: NodeState,
    seen: Arrivals,
    expected: Expected,
    readings: NodeReadings,
    ready: ReadyFindings,
    lifted: Afterwards | None,
) -> Iterator[Finding]:
    """On a node that is NotReady, a pod on the host's network runs all the same, and may be the reason."""
    obstacle, warnings = why_not_ready(ready), lifted.warnings if lifted else readings.warnings
    if lifted:
        seen, state = lifted.seen, lifted.seen.nodes[state.node.name]
    if obstacle and is_silent(state, seen):
        raise BlockedError("node.ready")  # a pod's status is as old as its kubelet's last report
    if failure := seen.unread.get("agents") or seen.unread.get("pods"):
        yield unread("the DaemonSets and their pods", failure)
        return
    wanted = agents_of(state, seen)
    if not wanted:
        yield skipped("no_daemonset", "no DaemonSet belongs on the node")
    for agent in wanted:
        pod, subject = seen.pod(state.node.name, agent), str(agent.daemonset)
        if works(pod, seen, expected):
            yield passed("its pod is Ready", subject=subject)
        elif obstacle and not (pod and pod.host_network):
            yield agents.declared.blocked(obstacle, subject)
        else:
            finding = replace(pod_trouble(pod, warnings) if pod else _no_pod(agent), subject=subject)
            if broken_everywhere(agent, seen):
                finding = replace(finding, status=Status.WARN, message=f"{finding.message}; no old node has it Ready")
            yield finding


def pod_trouble(pod: Pod, warnings: Warnings) -> Finding:
    """Why a pod does not work: which container, the reason, and the events."""
    events = list(warnings.get(str(pod), ()))
    describe = f"kubectl -n {pod.namespace} describe pod {pod.name}"
    if symptom := symptom_in((pod.reason, pod.message, *events)):
        cause, fix = symptom.cause, symptom.fix
    elif pod.exit_code is not None or pod.restarted is not None:
        cause, fix = "crashing", f"kubectl -n {pod.namespace} logs {pod.name} --all-containers --previous"
    elif pod.reason == "Unschedulable":
        cause, fix = "unschedulable", f"give the node room for the pod's requests and ports; {describe}"
    else:
        cause, fix = "pod_not_ready", describe
    where = f"pod {pod}" + (f", container {pod.container}" if pod.container else "")
    start = "started" if pod.restarted is None else "restarted"
    reason = pod.reason or (f"{start} a moment ago" if pod.ready else f"{pod.phase}, but not Ready")
    code = f" (last exit code {pod.exit_code})" if pod.exit_code else ""
    meaning = f", as {symptom.meaning}" if symptom else ""
    excerpt = events or ([pod.message] if pod.message else [])
    return problem(Status.FAIL, cause, f"{where}: {reason}{code}{meaning}", fix=fix, pod=str(pod), excerpt=excerpt)


def _no_pod(agent: Agent) -> Finding:
    fix = f"kubectl -n {agent.daemonset.namespace} describe daemonset {agent.daemonset.name}"
    return problem(Status.FAIL, "no_pod", f"the DaemonSet {agent.daemonset} has no pod on the node", fix=fix)

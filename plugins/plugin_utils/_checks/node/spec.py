# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a Node is what the inventory says, and open to pods."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.versions import find_version
from ....module_utils._core.wording import some
from ....module_utils._kube.arrival.model import Arrivals, NodeState
from ....module_utils._kube.arrival.stages import is_start_up, overdue_taints
from ..._engine.checks import check
from ..._inputs.post_scale.expectation import NodeSpec
from ..._inputs.post_scale.nodes import ReadyFindings, why_not_ready
from ..._inputs.post_scale.quarantine import Afterwards


@check(
    "node.spec",
    "Version, address, labels and taints are as the inventory says, and the node is schedulable.",
    fix="Run scale.yml to its end, or label, taint or uncordon the Node yourself. Correct `kube_version` or `ip`. For "
    "a start-up taint, repair the agent that should remove it.",
)
def spec(
    state: NodeState, wanted: NodeSpec, ready: ReadyFindings, seen: Arrivals, lifted: Afterwards | None
) -> Iterator[Finding]:
    if lifted:
        seen, state = lifted.seen, lifted.seen.nodes[state.node.name]
    is_ready = why_not_ready(ready) is None
    findings = [*_identity(state, wanted), *_marks(state, wanted), *_openness(state, seen, is_ready=is_ready)]
    findings += [
        skipped("not_templated", f"{name} was not compared, as it cannot be worked out: {reason}", subject=name)
        for name, reason in wanted.unresolved.items()
    ]
    compared = "is as the inventory says, and " if wanted != NodeSpec() else ""
    yield from findings or [passed(f"the node {compared}is not cordoned")]


def _identity(state: NodeState, wanted: NodeSpec) -> Iterator[Finding]:
    runs = find_version(state.node.kubelet)
    if find_version(wanted.version) and not (runs and runs.meets(wanted.version)):
        origin = "kube_version" if wanted.pinned else "kubespray's default kube_version"
        message = f"the kubelet is {state.node.kubelet or 'of no version'}, and {origin} is {wanted.version}"
        fix = "set kube_version to what the node should run, and install that kubelet on the host"
        yield problem(Status.FAIL if wanted.pinned else Status.WARN, "wrong_version", message, fix=fix)
    # An external cloud provider fills the addresses in when it removes its start-up taint.
    starting = not state.node.addresses and any(map(is_start_up, state.taints))
    if not starting and (absent := [each for each in wanted.addresses if each not in state.node.addresses]):
        has = ", ".join(state.node.addresses) or "not set"
        message = f"the node's InternalIP is {has}, and the inventory says {', '.join(absent)}"
        yield problem(Status.FAIL, "wrong_address", message, fix="correct ip, or the kubelet's --node-ip")


def _marks(state: NodeState, wanted: NodeSpec) -> Iterator[Finding]:
    if labels := [f"{key}={value}" for key, value in wanted.labels.items() if state.labels.get(key) != value]:
        fix = f"run scale.yml to its end, or: kubectl label --overwrite node {state.node.name} {' '.join(labels)}"
        yield problem(Status.FAIL, "missing_label", f"the node lacks node_labels {some(labels)}", fix=fix)
    # A start-up taint in the inventory is there to be removed.
    if taints := [str(each) for each in wanted.taints if each not in state.taints and not is_start_up(each)]:
        fix = f"run scale.yml to its end, or: kubectl taint --overwrite node {state.node.name} {' '.join(taints)}"
        yield problem(Status.FAIL, "missing_taint", f"the node lacks node_taints {some(taints)}", fix=fix)


def _openness(state: NodeState, seen: Arrivals, *, is_ready: bool) -> Iterator[Finding]:
    if state.cordoned:
        yield problem(Status.FAIL, "cordoned", "the node is cordoned", fix=f"kubectl uncordon {state.node.name}")
    if is_ready and (left := [str(each) for each in overdue_taints(state, seen)]):
        fix = (
            "see why the cloud controller does not know the node: its name must be the cloud's name for the machine"
            if any("cloudprovider" in each for each in left)
            else "see why the controller or agent that owns the taint has not removed it"
        )
        yield problem(Status.FAIL, "start_up_taint", f"the node is Ready, but still has {some(left)}", fix=fix)

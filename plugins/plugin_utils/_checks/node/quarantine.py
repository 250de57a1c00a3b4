# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a node has left the quarantine."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._checks.cluster import unread
from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._kube.arrival.model import NodeState
from ....module_utils._kube.arrival.quarantine import TAINT, TAINT_KEY
from ..._engine.checks import check
from ..._engine.inputs import Host
from ..._inputs.post_scale.observations import Observations
from ..._inputs.post_scale.quarantine import Quarantine, is_tainted


@check(
    "node.quarantine",
    "A node that has passed has lost the taint of `scaleguard_quarantine`.",
    fix="Fix what the other findings name, and run post_scale with `scaleguard_quarantine=true`. "
    f"`kubectl taint node NAME {TAINT_KEY}-` lifts it without a check.",
)
def quarantine(host: Host, state: NodeState | None, held: Quarantine, observed: Observations) -> Iterator[Finding]:
    """It says nothing of a tainted node until the other checks have decided."""
    if state is None:
        return
    name = state.node.name
    by_hand = f"kubectl taint node {name} {TAINT_KEY}-"
    limit = f" --limit {host}" if observed.hosts else ""
    fix = f"run scaleguard.kube.post_scale with -e scaleguard_quarantine=true{limit}; or, with no check: {by_hand}"
    if name in held.promised and not is_tainted(state):
        fix_of_kubelet = "see which --register-with-taints or registerWithTaints the kubelet was given"
        message = "the node has registered without the taint, so workloads could reach it before it was checked"
        yield problem(Status.WARN, "not_tainted", message, fix=fix_of_kubelet)
    if name in held.put_on or (
        is_tainted(state) and held.is_decided and name in held.wanted - held.lifted - {*held.failures}
    ):
        gap = " Pods may have been bound to it while it had none." if name in held.put_on else ""
        message = f"the node has not passed, and has the taint {TAINT}.{gap}".removesuffix(".")
        yield problem(Status.WARN, "held", message, fix=f"once it is repaired, {fix}", tainted=True)
    elif name in held.failures:
        failure = held.failures[name]
        if name in held.lifted:
            yield unread("the DaemonSets that the taint held back", failure)
        else:
            message = f"the taint {TAINT} could not be changed: {failure.message}"
            yield problem(Status.FAIL, "not_changed", message, fix=f"allow `get` and `patch` on nodes, and {fix}")
    elif name in held.lifted:
        yield passed("the node has passed, and its taint was removed")
    elif is_tainted(state) and name not in held.wanted:
        yield problem(
            Status.WARN, "left", f"the node still has the taint {TAINT}, and gets no workload", fix=fix, tainted=True
        )
    elif is_tainted(state) and held.check_mode:
        yield skipped("check_mode", "the taint is not removed in check mode")

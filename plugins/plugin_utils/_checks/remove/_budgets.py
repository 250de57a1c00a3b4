# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How a disruption budget lets the pods of all the named nodes go.

kubectl asks for every eviction at once, and repeats those that are refused. A budget allows one more whenever a
replacement has become Ready.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.removal.evictions import BUDGET
from ....module_utils._kube.removal.model import Budget, LeavingPod, Refusal, RemovalState
from ....module_utils._kube.scheduling.placement import Fit, Placement, Placements
from ._wording import in_namespace

_RETRY = 5
"""The seconds between kubectl's attempts."""


@dataclass(frozen=True)
class Eviction:
    state: RemovalState
    refusals: Mapping[str, Refusal]
    placements: Placements | None
    limit: float
    """The seconds that one drain may take."""
    frees_dead_pods: bool = False
    """Whether a pod is deleted without waiting for its kubelet."""

    def placement(self, pod: LeavingPod) -> Placement:
        return (self.placements.pods if self.placements else {}).get(pod.name, Placement(Fit.UNDECIDED))

    def comes_back(self, pod: LeavingPod) -> bool:
        """Whether a replacement may start while the drain goes on."""
        is_on_dead_node = any(node.name == pod.node and node.silent for node in self.state.nodes)
        waits_for_kubelet = bool(pod.workload and pod.workload.kind == "StatefulSet") and not self.frees_dead_pods
        is_homeless = self.placement(pod).fit is Fit.NO_NODE and not (pod.doubt or pod.tied_by)
        return pod.moves and not is_homeless and not (is_on_dead_node and waits_for_kubelet)


def judge_budget(budget: Budget, run: Eviction) -> Iterator[Finding]:
    pods = [pod for pod in run.state.pods if pod.name in budget.pods]
    refused = [pod for pod in pods if pod.name in run.refusals and run.refusals[pod.name].cause == BUDGET]
    healthy = [pod for pod in pods if pod.ready]
    # A pod that is not Ready may be let go, and its replacement may be.
    gained = sum(run.comes_back(pod) for pod in pods if not pod.ready and pod not in refused)
    allowed = max(budget.allowed, budget.healthy + gained - budget.needed if gained else 0)
    lost = [pod for pod in healthy if not run.comes_back(pod)]
    if refused and (allowed < 1 or budget.fault):
        yield _allows_none(budget, refused)
    elif len(lost) > allowed:
        message = (
            f"the disruption budget {budget.name} allows {counted(allowed, 'eviction')}, and no more until a "
            f"replacement is Ready; but there will be none for {some([pod.name for pod in lost], 3)}"
        )
        yield problem(Status.FAIL, BUDGET, message, fix=_loosen(budget, "make room for them"), subject=budget.name)
    elif refused or len(healthy) > allowed:
        yield _slow(budget, run, healthy, max(allowed, 1), is_sure=len(lost) < allowed)


def _allows_none(budget: Budget, refused: list[LeavingPod]) -> Finding:
    if budget.fault:
        why, first = f"it cannot count them ({budget.fault})", "give the pods a controller that can be scaled"
    elif budget.needed >= budget.expected:
        why, first = f"it needs {budget.needed} healthy, of {counted(budget.expected, 'pod')}", "add a replica"
    else:
        why = f"it needs {budget.needed} healthy, and only {budget.healthy} of {budget.expected} are"
        first = "get the other pods Ready"
    if budget.owner:
        first = f"cordon the node and check again, as the operator of its {budget.owner} may then lift it; or {first}"
    names = [pod.name for pod in refused]
    message = f"the disruption budget {budget.name} allows no eviction of {some(names, 3)}: {why}"
    return problem(Status.FAIL, BUDGET, message, fix=_loosen(budget, first), subject=budget.name, pods=names)


def _slow(budget: Budget, run: Eviction, pods: list[LeavingPod], allowed: int, *, is_sure: bool) -> Finding:
    waits = max(math.ceil(len(pods) / allowed) - 1, 1)
    seconds = waits * (min((pod.startup for pod in pods), default=0) + _RETRY)
    seen = f"the disruption budget {budget.name} lets {counted(len(pods), 'pod')} go only as replacements get Ready"
    if any(run.placement(pod).waits_for_deletion for pod in pods):
        cause, effect = "budget_may_block", "their topology spread still counts the cordoned node, and may hold them"
        fix = _loosen(budget, "set nodeTaintsPolicy: Honor in the spread constraint")
    elif not is_sure or any(run.placement(pod).fit is Fit.NO_ROOM for pod in pods):
        cause, effect = "budget_may_block", "some will get no replacement, so the drain may never end"
        fix = _loosen(budget, "make room for them")
    elif seconds > run.limit:
        cause, effect = "outlasts_timeout", f"that takes about {spoken(seconds)}; a drain waits {spoken(run.limit)}"
        fix = f"set drain_timeout={math.ceil(2 * seconds)}s"
    else:
        cause, effect = "slow", f"the drain will wait at least {spoken(seconds)} for that"
        fix = "nothing, if the replacements start as usual"
    return problem(Status.WARN, cause, f"{seen}; {effect}", fix=fix, subject=budget.name)


def _loosen(budget: Budget, first: str) -> str:
    return f"{first}, or loosen the budget: `kubectl edit pdb {in_namespace(budget.name)}`"

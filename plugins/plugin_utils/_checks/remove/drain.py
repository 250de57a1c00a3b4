# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether `kubectl drain` gets every pod off a node, and in time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils._checks.cluster import unread
from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.api import Failure
from ....module_utils._kube.nodes import OUT_OF_SERVICE
from ....module_utils._kube.removal.evictions import BUDGET, DELAYED, REFUSED, TWO_BUDGETS
from ....module_utils._kube.removal.model import Attachment, Budget, LeavingPod, RemovalState
from ....module_utils._kube.scheduling.placement import Placements
from ..._engine.checks import check, part_of
from ..._inputs.pre_remove.cluster import Evictions, Leaving
from ..._plan.kubespray.removal import Drain
from ._budgets import Eviction, judge_budget
from ._wording import FOR_A_DEAD_HOST, by_workload, in_namespace, named

_OVERDUE, _STUCK = 60, 300
"""The seconds after its grace period at which a pod that still exists is a warning, and a failure."""
_FORCED_DETACH, _LOOKS_AGAIN = 360, 3
"""Kubernetes waits that many seconds for a dead node. Kubespray looks that often, after each drain_grace_period."""


@check(
    "remove.drain",
    "The API server allows each eviction, and the drain ends within `drain_timeout`.",
    fix="Add replicas or loosen the disruption budget, let one budget alone cover a pod, and repair the webhook. "
    "For a dead node, set `allow_ungraceful_removal=true`.",
)
def drain(
    leaving: Leaving,
    plan: Drain,
    state: RemovalState,
    evictions: Evictions,
    budgets: Sequence[Budget],
    placements: Placements | None,
) -> Iterator[Finding]:
    if options := list(_options(plan)):
        yield from options
        if any(each.status.blocks for each in options):
            return
    pods = [pod for pod in leaving.pods if not pod.stays]
    names = {pod.name for pod in pods}
    eviction = Eviction(state, evictions, placements, _limit(plan), frees_dead_pods=plan.grace == 0)
    # A pod under two budgets is refused whatever they allow.
    single = names.difference(name for name, each in evictions.items() if each.cause == TWO_BUDGETS)
    findings = or_else(
        passed(f"the API server allows the eviction of its {counted(len(pods), 'pod')}"),
        *(_refusals(own, evictions, budgets) for own in by_workload(pods).values()),
        *(judge_budget(each, eviction) for each in budgets if not single.isdisjoint(each.pods)),
        _ending(leaving, pods, plan),
    )
    yield from (_under(plan, each) for each in findings)


def _limit(plan: Drain) -> float:
    return min(plan.timeout or math.inf, plan.task_limit or math.inf)


def _options(plan: Drain) -> Iterator[Finding]:
    effect = "the host would be removed without a drain" if plan.may_fail else "the drain would not start"
    if plan.timeout is None:
        message = f"drain_timeout is '{plan.timeout_text}', which kubectl refuses, so {effect}"
        yield problem(Status.FAIL, "bad_option", message, fix="give seconds, as in 360s", subject="drain_timeout")
    elif plan.timeout > _limit(plan):
        message = f"drain_timeout is {plan.timeout_text}, but kubespray ends the drain after {_limit(plan):.0f} s"
        fix = "give drain_timeout in seconds, as in 600s"
        yield problem(Status.WARN, "timeout_cut", message, fix=fix, subject="drain_timeout")
    if plan.grace is None:
        message = f"drain_grace_period is '{plan.grace_text}', which kubectl refuses, so {effect}"
        yield problem(Status.FAIL, "bad_option", message, fix="give a whole number", subject="drain_grace_period")
    if plan.may_fail_by_mistake:
        message = f"allow_ungraceful_removal is the text '{plan.may_fail_by_mistake}', which kubespray takes for true"
        fix = """leave it out, or give it as JSON: -e '{"allow_ungraceful_removal": false}'"""
        yield problem(Status.WARN, "text_is_true", message, fix=fix, subject="allow_ungraceful_removal")


def _under(plan: Drain, finding: Finding) -> Finding:
    """What becomes of the run where the drain fails."""
    if finding.status is not Status.FAIL:
        return finding
    waits, limit = finding.cause not in (TWO_BUDGETS, REFUSED), _limit(plan)
    if waits and limit == math.inf:
        return replace(finding, message=f"{finding.message}; with drain_timeout 0 the drain would never end")
    # A command that Ansible has ended has no exit code, and kubespray's conditions fail on that.
    if plan.may_fail and not (waits and limit != plan.timeout):
        after = f"after {spoken(limit)} " if waits else ""
        message = f"{finding.message}; {after}the host is removed all the same, as allow_ungraceful_removal is set"
        fix = "if the host is dead, -e drain_grace_period=0 saves that wait" if finding.cause == "dead_node" else ""
        status = Status.FAIL if plan.may_fail_by_mistake else Status.WARN
        return replace(finding, status=status, message=message, fix=fix or finding.fix)
    after = f" after {spoken(limit * (plan.attempts if limit == plan.timeout else 1))}" if waits else ""
    return replace(finding, message=f"{finding.message}; the drain would fail{after}, and leave the node cordoned")


def _refusals(pods: list[LeavingPod], evictions: Evictions, budgets: Sequence[Budget]) -> Iterator[Finding]:
    subject, covered = pods[0].subject, {name for each in budgets for name in each.pods}
    for cause in dict.fromkeys(evictions[pod.name].cause for pod in pods if pod.name in evictions):
        own = [pod for pod in pods if pod.name in evictions and evictions[pod.name].cause == cause]
        said = evictions[own[0].name].message
        if cause == TWO_BUDGETS:
            both = some([each.name for each in budgets if own[0].name in each.pods])
            message = f"more than one disruption budget covers {named(own)} ({both}), so no eviction is allowed"
            yield problem(Status.FAIL, cause, message, fix="delete all but one, or narrow them", subject=subject)
        elif cause == REFUSED or (cause == BUDGET and own[0].name not in covered):
            message = f"the eviction of {named(own)} is refused: {said}"
            fix = "do what that message asks, or repair the webhook or policy that it names"
            yield problem(Status.FAIL, REFUSED, message, fix=fix, subject=subject)
        elif cause == DELAYED:
            message = f"the eviction of {named(own)} is put off, and the drain will ask again: {said}"
            fix = "see that the webhook's operator moves the pod within drain_timeout"
            yield problem(Status.WARN, cause, message, fix=fix, subject=subject)
        elif cause != BUDGET:
            why = unread("the answer to a dry run of an eviction", Failure(cause, said))
            yield replace(why, subject=subject)


def _ending(leaving: Leaving, pods: list[LeavingPod], plan: Drain) -> Iterator[Finding]:
    """An evicted pod is gone only when its kubelet has stopped it, and its finalizers are off."""
    node, limit = leaving.node, _limit(plan)
    running = [pod for pod in pods if not pod.finished]
    if running and not node.ready and plan.grace != 0 and OUT_OF_SERVICE not in node.taints:
        listed = some([pod.name for pod in running], 3)
        if node.silent:
            message = f"the kubelet has stopped reporting, so it will never end {listed}"
            fix = f"start the kubelet; if the host is dead, add {FOR_A_DEAD_HOST}"
            yield problem(Status.FAIL, "dead_node", message, fix=fix, subject=node.name)
        else:
            message = f"the Node is not Ready, so it may not be able to end {listed}"
            fix = f"`kubectl describe node {node.name}` says why; or add -e allow_ungraceful_removal=true"
            yield problem(Status.WARN, "not_ready", message, fix=fix, subject=node.name)
    for subject, own in by_workload(pods).items():
        if held := [pod for pod in own if pod.finalizers]:
            is_stuck = not node.silent and any((pod.overdue or 0) > limit for pod in held)
            seen = "has long been held back" if is_stuck else "will be held back"
            message = f"the deletion of {named(held)} {seen} by the finalizer {some(held[0].finalizers)}"
            fix = f"see that its controller runs, or take it off: `kubectl edit pod {in_namespace(held[0].name)}`"
            yield problem(Status.FAIL if is_stuck else Status.WARN, "finalizer", message, fix=fix, subject=subject)
        elif node.ready and plan.grace != 0 and (late := [pod for pod in own if (pod.overdue or 0) > _OVERDUE]):
            seconds = max(pod.overdue or 0 for pod in late)
            message = f"{named(late)} should have ended {spoken(seconds)} ago, and the kubelet has not ended it"
            force = f"kubectl delete pod --force --grace-period=0 {in_namespace(late[0].name)}"
            fix = f"the kubelet's log says why; once its containers have stopped, `{force}`"
            status = Status.FAIL if seconds > _STUCK else Status.WARN
            yield problem(status, "terminating", message, fix=fix, subject=subject)
    for own in () if node.silent else by_workload(running).values():
        yield from _grace(own, plan)


def _grace(pods: list[LeavingPod], plan: Drain) -> Iterator[Finding]:
    """drain_grace_period replaces a pod's own. What a pod declares is all that is known of what it needs."""
    needed, limit = max(pod.grace for pod in pods), _limit(plan)
    given = needed if plan.grace is None or plan.grace < 0 else plan.grace
    asks = f"{named(pods)} may take {needed} s to stop"
    if min(needed, given) > limit:
        message, fix = f"{asks}, and the drain waits {limit:.0f} s", f"set drain_timeout={min(needed, given) + 60}s"
        yield problem(Status.WARN, "outlasts_timeout", message, fix=fix, subject=pods[0].subject)
    elif needed > max(given, LeavingPod.grace):
        message = f"{asks}, but will be killed after the {given} s of drain_grace_period"
        fix = f"set drain_grace_period={needed} and drain_timeout={needed + 60}s"
        yield problem(Status.WARN, "grace_cut", message, fix=fix, subject=pods[0].subject)


@part_of(drain)
def volumes_detach(leaving: Leaving | None, plan: Drain, attachments: Sequence[Attachment]) -> Iterator[Finding]:
    """After the drain, kubespray waits until no volume is attached to the node."""
    if leaving is None:
        return
    for each in attachments:
        if each.node == leaving.node.name and (found := _attached(each, leaving, plan)):
            status, message, fix = found
            yield problem(status, "volume_attached", message, fix=fix, subject=each.volume)


def _attached(attachment: Attachment, leaving: Leaving, plan: Drain) -> tuple[Status, str, str] | None:
    """The status, the message and the fix."""
    node, volume = leaving.node, attachment.volume
    waits = f"remove-node.yml waits for the volume {volume} to be detached"
    ungraceful = "or add -e allow_ungraceful_removal=true"
    users = [] if plan.may_fail else [pod for pod in leaving.pods if attachment.claim in pod.claims]
    if staying := [pod for pod in users if pod.stays]:
        message = f"{waits}, and would fail: the drain does not evict {named(staying)}, which uses it"
        return Status.FAIL, message, f"take that pod off the node first, {ungraceful}"
    if attachment.error and not plan.may_fail:
        return Status.WARN, f"{waits}, and that has failed: {attachment.error}", f"repair the CSI driver, {ungraceful}"
    if node.silent and OUT_OF_SERVICE not in node.taints:
        seen = f"the volume {volume} is detached from a dead node only after 6 minutes"
        taint = f"if the machine is off, `kubectl taint node {node.name} {OUT_OF_SERVICE}=nodeshutdown:NoExecute`"
        if users and _LOOKS_AGAIN * (plan.grace or 0) < _FORCED_DETACH:
            return Status.FAIL, f"{seen}, and remove-node.yml would fail before that", f"{taint}; {ungraceful}"
        return Status.WARN, f"{seen}, and its pod waits", f"{taint}; or add -e scaleguard_ready_timeout=600"
    if returning := [pod for pod in users if pod.moves and pod.ignores_cordon and not node.silent]:
        message = f"{waits}, but the replacement of {named(returning)} tolerates the cordon, and may come back"
        return Status.WARN, message, f"take that toleration out, {ungraceful}"
    return None

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The findings about the set-up on the controller: the inventory, the fact cache and kubespray itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ....module_utils._core.findings import Finding, Status, about
from ..._checks.access import access
from ..._checks.address import address
from ..._checks.assertions import settings
from ..._checks.change import mixed_change, operation
from ..._checks.defect import defect
from ..._checks.facts import facts
from ..._checks.groups import groups
from ..._checks.scope import scope
from ..._checks.toolchain import toolchain
from ..._engine.faults import attempt, blocked_by, judged
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.defects import Situation
from ..._plan.kubespray.facts import address_fact
from ..._plan.kubespray.toolchain import read_toolchain
from ..run import Run
from .inventory import judge_addresses, judge_change, judge_groups, judge_settings
from .peers import Look
from .scene import Scene

Gathered = Mapping[str, Mapping[str, object]]
"""By host, the facts that kubespray must be given for the findings to hold."""

_ABOUT_CHANGE = (operation.declared, mixed_change.declared)
_ABOUT_KUBESPRAY = (*_ABOUT_CHANGE, settings.declared, facts.declared, toolchain.declared, defect.declared)
_AGAINST_NODES = {check.id: check for check in (address.declared, facts.declared)}


def judge_set_up(
    run: Run, scene: Scene, earlier: Sequence[Finding], *, gathers: bool
) -> tuple[list[Finding], Gathered]:
    """`earlier` are the stage's other findings, which tell why a host or the Nodes could not be read."""
    nodes = scene.cluster.nodes if scene.cluster else ()
    unread = next((each for each in earlier if each.check == scope.declared.id and each.status is Status.UNKNOWN), None)
    unreached = {each.hosts[0]: each for each in earlier if each.check == access.declared.id and each.hosts}
    findings = judged(partial(judge_groups, run, scene), groups.declared)
    findings += judged(partial(judge_addresses, run, scene, nodes, unreached), address.declared)
    gathered: Gathered = {}
    if kubespray := run.kubespray:
        if unread:
            findings += [each.blocked(unread) for each in _ABOUT_CHANGE]
        elif scene.cluster:
            findings += judged(partial(judge_change, run, kubespray, scene, scene.cluster), *_ABOUT_CHANGE)
        findings += judged(partial(judge_settings, run, kubespray, scene), settings.declared)
        seen = attempt(partial(_facts, run, kubespray, scene, gathers=gathers))
        cache, gathered = (blocked_by(seen, [facts.declared]), {}) if isinstance(seen, Finding) else seen
        findings += [*cache, *judged(lambda: toolchain(read_toolchain(kubespray)), toolchain.declared)]
        findings += _defects(run, kubespray, scene)
    else:
        findings += [each.skipped("no_kubespray", "it applies only with kubespray") for each in _ABOUT_KUBESPRAY]
    return [_without_nodes(each, unread) for each in findings] if unread else findings, gathered


def _without_nodes(finding: Finding, unread: Finding) -> Finding:
    """A fault that was seen stands, but finding none proves nothing."""
    if finding.status is Status.PASS and finding.check in _AGAINST_NODES:
        return replace(_AGAINST_NODES[finding.check].blocked(unread), hosts=finding.hosts)
    return finding


def _facts(run: Run, kubespray: Kubespray, scene: Scene, *, gathers: bool) -> tuple[list[Finding], Gathered]:
    kind, declared = address_fact(kubespray), facts.declared
    if not (kind and scene.hosts):
        return [
            declared.skipped("not_needed", "this kubespray keeps no facts" if scene.hosts else "no host is new")
        ], {}
    if declared.id in run.settings().skip and not gathers:
        return [declared.skipped("by_user", "listed in scaleguard_skip")], {}
    seen = Look(run, kubespray, kind, scene, gathers=gathers).peers()
    return facts(seen.peers, unasked=seen.unasked), seen.gathered


def _defects(run: Run, kubespray: Kubespray, scene: Scene) -> Iterator[Finding]:
    inventory, variables = run.inventory, run.planner.variables
    in_play, workers = frozenset(inventory.play_hosts), frozenset(scene.workers)
    given = inventory.outside.command_line()
    for host in scene.hosts:
        situation = Situation(
            kubespray, variables(host.name), variables, inventory.group, in_play, workers, bool(scene.limit), given
        )
        yield from about(host.name, defect(situation))

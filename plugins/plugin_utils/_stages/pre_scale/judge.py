# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""From what was observed to findings. A check that an earlier fault keeps from running says so, and never passes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ....module_utils._checks import cluster, network, platform, version
from ....module_utils._checks.artifact import ARTIFACT_CHECKS, images_can_be_pulled, judge_artifacts
from ....module_utils._core.findings import Finding, Status, about
from ....module_utils._probes.host.facts import HostFacts
from ..._checks.access import access
from ..._checks.cache import artifact_cache
from ..._checks.host_identity import KnownMachines
from ..._checks.pin import Cause, version_pin
from ..._checks.scope import scope
from ..._engine.faults import blocked_by, judged
from ..._engine.remote import Unreachable
from ..._plan.model import ARTIFACTS, JOIN, Plan
from .judge_cluster import judge_capacity, judge_health
from .judge_hosts import STATE_CHECKS, HostJudge, take_census
from .obstacles import not_run
from .scene import NewHost, Probe, Scene
from .tokens import judge_login, judge_tokens

_NETWORK = (network.api.declared, network.discovery.declared)
_AGAINST_CLUSTER = (version.skew.declared, version.drift.declared)
_ON_HOST = (
    *ARTIFACT_CHECKS,
    artifact_cache.declared,
    version_pin.declared,
    *_AGAINST_CLUSTER,
    platform.installed.declared,
    platform.platform.declared,
    *_NETWORK,
    network.login.declared,
    *STATE_CHECKS,
)


def judge(scene: Scene) -> Iterator[Finding]:
    health = judge_health(scene)
    yield from health
    yield from _scope(scene, health[0])
    yield from judged(partial(judge_tokens, scene, health[0]))
    yield from judge_capacity(scene, health[0])
    known = take_census(scene)
    for host in scene.hosts:
        yield from about(host.name, judged(partial(_host, scene, host, health[0], known), *_ON_HOST))


def _scope(scene: Scene, health: Finding) -> list[Finding]:
    if scene.workers and not scene.cluster:
        return [scope.declared.blocked(health)]
    if scene.workers and scene.cluster and "nodes" in scene.cluster.unread:
        return [scope.declared.own(cluster.unread("the Nodes", scene.cluster.unread["nodes"]))]
    return scope(scene.limit, scene.workers, scene.joined, reconfigures=scene.with_kubespray)


def _host(scene: Scene, host: NewHost, health: Finding, known: KnownMachines) -> Iterator[Finding]:
    answer = host.probes[0].answer if host.probes else host.survey
    (reached,) = access(answer if isinstance(answer, Unreachable) else None, gets_python=host.gets_python)
    yield reached
    if host.no_plan:
        yield from blocked_by(host.no_plan, _ON_HOST)
        return
    if not (host.plan and isinstance(host.survey, HostFacts) and host.survey.platform):
        pinned = _pins_alone(host.guess, scene) if host.guess else []
        yield from pinned
        yield from not_run((check for check in _ON_HOST if all(each.check != check.id for each in pinned)), reached)
        return
    yield from host.plan.findings
    if fault := host.plan.missing.get(ARTIFACTS):
        yield from blocked_by(fault, (*ARTIFACT_CHECKS, artifact_cache.declared, version_pin.declared))
    else:
        yield from _artifacts(scene, host, host.plan)
    pins = platform.as_it_will_be(host.plan.pins, host.survey.platform)
    yield from platform.installed(pins, host.survey.platform)
    yield from platform.platform(pins, host.survey.platform)
    if scene.cluster:
        yield from version.skew(pins, scene.cluster)
        yield from version.drift(pins, scene.cluster)
    else:
        yield from not_run(_AGAINST_CLUSTER, health)
    join = list(_network(scene, host, host.plan, health if not scene.cluster else reached))
    yield from join
    if host.no_needs:
        yield from blocked_by(host.no_needs, STATE_CHECKS)
    elif host.inspection:
        api = [finding for finding in join if finding.check == network.api.declared.id]
        yield from HostJudge(scene, host, host.survey, host.plan, health).findings(known, api)
    else:
        yield from not_run(STATE_CHECKS, reached)


def _pins_alone(guess: Plan, scene: Scene) -> list[Finding]:
    """What is wrong with the pins on any architecture."""
    misspelt = {cause.value for cause in Cause if cause.misspelt}
    findings = [each for each in guess.findings if each.check == version_pin.declared.id and each.cause in misspelt]
    if scene.cluster:
        findings += [*version.skew(guess.pins, scene.cluster), *version.drift(guess.pins, scene.cluster)]
    return findings


def _artifacts(scene: Scene, host: NewHost, plan: Plan) -> list[Finding]:
    findings = [finding for probe in host.probes for finding in _fetched(probe, host.name)]
    if failure := scene.cluster and scene.cluster.unread.get("daemonsets"):
        findings.append(images_can_be_pulled.declared.own(cluster.unread("the DaemonSets", failure)))
    spoken_for = {each.check for each in (*findings, *plan.findings) if each.status is not Status.SKIP}
    return [each for each in findings if each.status is not Status.SKIP or each.check not in spoken_for]


def _fetched(probe: Probe, host: str) -> list[Finding]:
    if isinstance(probe.answer, Unreachable):
        (lost,) = access(probe.answer, gets_python=False)
        if probe.by == host:
            return list(not_run(ARTIFACT_CHECKS, lost))
        message = f"{probe.by} fetches the artifacts for this host, but {lost.message}"
        lost = replace(lost, status=Status.UNKNOWN, message=message, root=f"{probe.by} cannot be asked")
        return [check.own(lost) for check in ARTIFACT_CHECKS]
    findings = judge_artifacts(probe.question.artifacts, probe.answer.artifacts)
    if probe.by == host:
        return findings
    return [replace(each, message=f"{each.message} (tried from {probe.by})") for each in findings]


def _network(scene: Scene, host: NewHost, plan: Plan, obstacle: Finding) -> Iterator[Finding]:
    probe = host.probes[0]
    if fault := plan.missing.get(JOIN):
        yield from [fault] if fault.check else ()  # else another check reports it
        yield from not_run(_NETWORK, fault)
        yield from judge_login(scene, host, fault)
    elif not scene.cluster or isinstance(probe.answer, Unreachable):
        yield from not_run(_NETWORK, obstacle)
        yield from judge_login(scene, host, obstacle)
    elif missing := network.no_way_in(scene.cluster):
        yield network.discovery.declared.own(missing)
        yield network.api.declared.blocked(missing)
        yield from judge_login(scene, host, missing)
    else:
        api_probes, outcomes = probe.question.join.api_probes, probe.answer.api_probes
        yield from network.api(plan.join, api_probes, outcomes)
        yield from network.discovery(plan.join, api_probes, outcomes)
        yield from judge_login(scene, host, network.login(api_probes, outcomes))

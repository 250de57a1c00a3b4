# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Turns the plans into probes, and runs each from the host that will do the real thing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....module_utils._checks.artifact import images_can_be_pulled
from ....module_utils._core.findings import Finding
from ....module_utils._kube.state import ClusterState
from ....module_utils._kube.tokens import parse_token
from ....module_utils._probes.artifacts.images import image_architecture
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.state import StateQuestion
from ....module_utils._probes.join.api_probes import plan_api_probes
from ....module_utils._probes.join.probe import JoinQuestion
from ....module_utils._probes.together import ProbeQuestion, ProbeResults, run_probes
from ..._engine.faults import attempt, blocked_by
from ..._engine.remote import Call
from ..._engine.settings import Settings
from ..._plan.agents import with_agents
from ..._plan.model import ARTIFACTS, CONTROLLER, JOIN, Plan
from ..._plan.node import given_labels, given_taints, own_labels
from ..run import Run
from .inspections import inspection_of
from .scene import CanaryRun, NewHost, Probe
from .streams import with_checksums


def probe_hosts(run: Run, hosts: Sequence[NewHost], cluster: ClusterState | None, canary: CanaryRun) -> list[NewHost]:
    prober = _Prober(run)
    started: dict[str, list[tuple[str, ProbeQuestion, Call[ProbeResults]]]] = {}
    hosts = [_with_agents(run, host, cluster) for host in hosts] if cluster else hosts
    for host in hosts:
        if host.plan:
            own, *delegated = host.plan.fetches
            join = _join(run, host.name, host.plan, cluster, canary.token if host.token is None else host.token)
            started[host.name] = [
                prober.start(host.name, host.name, own.artifacts, join, inspection_of(run, host, cluster)),
                *(
                    prober.start(host.name, fetch.by, fetch.artifacts, JoinQuestion(), StateQuestion())
                    for fetch in delegated
                ),
            ]
    probes = {host: [Probe(by, asked, call.answer()) for by, asked, call in calls] for host, calls in started.items()}
    verifying = [host for host in probes if _verifies(run.settings(host))]
    verified = iter(with_checksums([probe for host in verifying for probe in probes[host]], prober.ask))
    probes |= {host: [next(verified) for _probe in probes[host]] for host in verifying}
    return [replace(host, probes=tuple(probes.get(host.name, ()))) for host in hosts]


def _verifies(settings: Settings) -> bool:
    return settings.verify_checksums and "artifact.checksum" not in settings.skip


class _Prober:
    """Tries nothing that the user skips, and asks a delegate each question once."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._delegated: list[tuple[str, ProbeQuestion, Call[ProbeResults]]] = []

    def start(
        self, host: str, by: str, artifacts: Artifacts, join: JoinQuestion, inspection: StateQuestion
    ) -> tuple[str, ProbeQuestion, Call[ProbeResults]]:
        settings = self._run.settings(host)
        files = artifacts.files if _verifies(settings) or "artifact.file" not in settings.skip else ()
        images = () if "artifact.image" in settings.skip else artifacts.images
        artifacts = replace(artifacts, files=files, images=images)
        question = ProbeQuestion(artifacts, settings.probe_timeout, join=join, inspection=inspection)
        earlier = next((each for each in self._delegated if each[:2] == (by, question)), None)
        probe = earlier or (by, question, self.ask(by, question))
        if by != host and not earlier:
            self._delegated.append(probe)
        return probe

    def ask(self, by: str, question: ProbeQuestion) -> Call[ProbeResults]:
        if by == CONTROLLER and by not in self._run.workers:
            return self._run.remote.here(lambda: run_probes(question), seconds=question.seconds)
        return self._run.remote.ask(by, "probe_info", question, ProbeResults, seconds=question.seconds)


def _with_agents(run: Run, host: NewHost, cluster: ClusterState) -> NewHost:
    if not (plan := host.plan) or ARTIFACTS in plan.missing:
        return host
    artifacts = attempt(partial(_artifacts_with_agents, run, host, plan, cluster))
    if isinstance(artifacts, Finding):
        findings = (*plan.findings, *blocked_by(artifacts, [images_can_be_pulled.declared]))
        return replace(host, plan=replace(plan, findings=findings))
    own, *delegated = plan.fetches
    return replace(host, plan=replace(plan, fetches=(replace(own, artifacts=artifacts), *delegated)))


def _artifacts_with_agents(run: Run, host: NewHost, plan: Plan, cluster: ClusterState) -> Artifacts:
    own, variables = plan.fetches[0].artifacts, run.planner.variables(host.name)
    machine = host.survey.facts.get("architecture") if isinstance(host.survey, HostFacts) else ""
    architecture = own.architecture or image_architecture(str(machine))
    labels = own_labels(plan.node_name, architecture) | given_labels(host.name, variables)
    taints = given_taints(host.name, variables)
    landing = [each for each in cluster.daemonsets if each.lands_on(plan.node_name, labels, taints)]
    return with_agents(own, cluster.daemonsets, landing)


def _join(run: Run, host: str, plan: Plan, cluster: ClusterState | None, token: str) -> JoinQuestion:
    skip = run.settings(host).skip
    is_skipped = skip >= {"network.api", "network.discovery", "token.login"}
    if not (cluster and cluster.cluster_info.ca) or JOIN in plan.missing or is_skipped:
        return JoinQuestion()
    login = None if "token.login" in skip else parse_token(token)
    return JoinQuestion(cluster.cluster_info.ca, plan_api_probes(plan.join, cluster.cluster_info, login))

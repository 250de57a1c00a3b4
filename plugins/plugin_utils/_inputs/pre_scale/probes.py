# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The second question to each new host: all that is tried from it, and from those that fetch for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NewType

from ....module_utils._checks.network import no_way_in
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._kube.state import ClusterState
from ....module_utils._kube.tokens import ClusterInfo, parse_token
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.state import StateQuestion
from ....module_utils._probes.join.api_probes import plan_api_probes
from ....module_utils._probes.join.model import Join
from ....module_utils._probes.join.probe import ApiProbe, ApiResult, JoinQuestion
from ....module_utils._probes.together import ProbeQuestion, ProbeResults, run_probes
from ..._engine.inputs import BlockedError, Each, Host, MissingError, Wanted, provides, provides_parts
from ..._engine.remote import Call, Unreachable
from ..._plan.agents import with_agents
from ..._plan.extras import Extras
from ..._plan.model import CONTROLLER, ArtifactPlan, Fetch
from ..run import Run
from .canary import CanaryToken, remove_canary
from .checksums import Probe, with_checksums
from .control_plane import ControlPlaneCall
from .hosts import AsNewHosts
from .plan import Agents
from .quota import sparing_quota, with_layers
from .rehearsal import RehearsalCall
from .tokens import CanaryLeft, JoinToken

Requests = NewType("Requests", Sequence[tuple[str, ProbeQuestion]])
"""What is tried for a new host, and by whom. The host's own comes first."""
AllProbes = NewType("AllProbes", Mapping[str, Sequence[Probe]])
FileProbes = NewType("FileProbes", Sequence[Probe])
ChecksumProbes = NewType("ChecksumProbes", Sequence[Probe])
ImageProbes = NewType("ImageProbes", Sequence[Probe])


@dataclass(frozen=True)
class ApiProbes:
    asked: Sequence[ApiProbe]
    results: Sequence[ApiResult]


LoginProbes = NewType("LoginProbes", ApiProbes)


@provides
def join_question(join: Join, info: ClusterInfo, token: JoinToken | None, wanted: Wanted) -> JoinQuestion:
    login = parse_token(token.text) if token and LoginProbes in wanted else None
    return (
        JoinQuestion(info.ca, plan_api_probes(join, info, login)) if info.ca and ApiProbes in wanted else JoinQuestion()
    )


@provides
def fetches(
    host: Host,
    plan: ArtifactPlan,
    extras: Extras | None,
    agents: Agents | None,
    daemonsets: Sequence[DaemonSet] | None,
    as_new: AsNewHosts,
) -> Sequence[Fetch]:
    own, *delegated = plan.fetches
    artifacts = (extras or Extras()).added_to(own.artifacts)
    artifacts = with_agents(artifacts, daemonsets or (), agents or (), plan.copied_images)
    if host in as_new:  # what it has already, a new host would have to fetch
        files = tuple(replace(each, dest="") for each in artifacts.files)
        artifacts = replace(
            artifacts, files=files, images=tuple(replace(each, always_pull=True) for each in artifacts.images)
        )
    return replace(own, artifacts=artifacts), *delegated


@provides
def requests(
    host: Host,
    run: Run,
    wanted: Wanted,
    _answered: HostFacts,
    fetches: Sequence[Fetch] | None,
    join: JoinQuestion | None,
    state: StateQuestion | None,
) -> Requests:
    def question(artifacts: Artifacts) -> ProbeQuestion:
        files = artifacts.files if FileProbes in wanted or _verifies(run, host, wanted) else ()
        images = artifacts.images if ImageProbes in wanted else ()
        return ProbeQuestion(replace(artifacts, files=files, images=images), run.settings(host).probe_timeout)

    own, *delegated = fetches or [Fetch(host, Artifacts())]
    first = replace(question(own.artifacts), join=join or JoinQuestion(), state=state or StateQuestion())
    return Requests([(host, first), *((fetch.by, question(fetch.artifacts)) for fetch in delegated)])


@provides
def all_probes(
    run: Run,
    _made_meanwhile: RehearsalCall | None,
    requests: Each[Requests],
    wanted: Each[Wanted],
    _asked_meanwhile: ControlPlaneCall | None,
) -> AllProbes:
    """A delegate gets each question once."""
    delegated: list[tuple[str, ProbeQuestion, Call[ProbeResults]]] = []
    read: set[tuple[str, str]] = set()

    def start(host: str, by: str, question: ProbeQuestion) -> tuple[str, ProbeQuestion, Call[ProbeResults]]:
        if by == host:
            question = sparing_quota(question, read)
            return by, question, _ask(run, by, question)
        if all(each[:2] != (by, question) for each in delegated):
            delegated.append((by, question, _ask(run, by, question)))
        return next(each for each in delegated if each[:2] == (by, question))

    started = {host: [start(host, by, question) for by, question in own] for host, own in requests.items()}
    probes = {host: [Probe(by, asked, call.answer()) for by, asked, call in calls] for host, calls in started.items()}
    completed = iter(with_layers([probe for own in probes.values() for probe in own], partial(_ask, run)))
    probes = {host: [next(completed) for _probe in own] for host, own in probes.items()}
    verifying = [host for host in probes if _verifies(run, host, wanted[host])]
    verified = iter(with_checksums([probe for host in verifying for probe in probes[host]], partial(_ask, run)))
    return AllProbes(probes | {host: [next(verified) for _probe in probes[host]] for host in verifying})


@provides
def own_probes(host: Host, _made: Requests, of_all: AllProbes) -> Sequence[Probe]:
    return of_all[host]


@provides
def own_results(probes: Sequence[Probe]) -> ProbeResults:
    if isinstance(probes[0].answer, Unreachable):
        raise BlockedError("host.access")
    return probes[0].answer


@provides_parts({FileProbes: "files", ChecksumProbes: "checksums", ImageProbes: "images"})
def artifact_probes(_plan: ArtifactPlan, _answered: ProbeResults, probes: Sequence[Probe], part: str) -> object:  # noqa: ARG001
    """They differ only in what `requests` asks for."""
    return probes


@provides
def api_probes(_planned: Join, cluster: ClusterState, results: ProbeResults, probes: Sequence[Probe]) -> ApiProbes:
    if no_way_in(cluster):
        raise BlockedError("network.discovery")
    return ApiProbes(probes[0].question.join.api_probes, results.api_probes)


@provides
def login_probes(probes: ApiProbes) -> LoginProbes:
    return LoginProbes(probes)


@provides
def canary_left(run: Run, canary: CanaryToken, _used: AllProbes | None) -> CanaryLeft:
    remove_canary(run, canary)
    if not (canary.token and canary.failure):
        raise MissingError
    return CanaryLeft(canary.failure)


def _verifies(run: Run, host: str, wanted: Wanted) -> bool:
    return run.settings(host).verify_checksums and ChecksumProbes in wanted


def _ask(run: Run, by: str, question: ProbeQuestion) -> Call[ProbeResults]:
    if by == CONTROLLER and by not in run.workers:
        return run.remote.here(lambda: run_probes(question), seconds=question.seconds)
    return run.remote.ask(by, run_probes, question, seconds=question.seconds)

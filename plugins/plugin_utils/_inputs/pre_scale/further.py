# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A third question, for the few hosts of which the rehearsal needs more than the plan knew."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NewType

from ....module_utils._http.model import Environment
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.host.packages import Source
from ....module_utils._probes.host.state import HostState, StateQuestion
from ....module_utils._probes.host.system import System
from ....module_utils._probes.together import ProbeQuestion, ProbeResults, run_probes
from ..._engine.inputs import Each, Host, MissingError, provides
from ..._engine.remote import Call
from ..._plan.model import ArtifactPlan
from ..._plan.needs import Needs
from ..._plan.rehearsal.model import Rendered
from ..run import Run
from .host_state import state_part

FurtherCalls = NewType("FurtherCalls", Mapping[str, tuple[StateQuestion, Call[ProbeResults]]])
FurtherModules = NewType("FurtherModules", System)
"""The host's system, with the other modules that scale.yml loads."""
AddedSources = NewType("AddedSources", Sequence[Source])
"""The package repositories that scale.yml adds, and their keys."""


@provides
def further_calls(run: Run, needs: Each[Needs], own: Each[Rendered], plans: Each[ArtifactPlan]) -> FurtherCalls:
    calls = {}
    for host in (host for host in own if host in needs):
        state = _question(needs[host], own[host], plans.get(host))
        if state.parts:
            question = ProbeQuestion(Artifacts(), run.settings(host).probe_timeout, state=state)
            calls[host] = state, run.remote.ask(host, run_probes, question, seconds=question.seconds)
    return FurtherCalls(calls)


@provides
def further_modules(host: Host, calls: FurtherCalls) -> FurtherModules:
    return FurtherModules(state_part(_answer(host, calls, "system"), "system"))


@provides
def added_sources(host: Host, calls: FurtherCalls) -> AddedSources:
    return AddedSources(state_part(_answer(host, calls, "packages"), "packages").sources)


def _question(needs: Needs, rendered: Rendered, plan: ArtifactPlan | None) -> StateQuestion:
    modules = tuple(sorted(set(rendered.modules).difference(module.name for module in needs.system.modules)))
    question = StateQuestion(("system",) if modules else (), modules=modules)
    if not (needs.packages and rendered.repositories and plan):
        return question
    proxies = plan.fetches[0].artifacts.file_environment or Environment()
    packages = replace(needs.packages, added=dict(rendered.repositories), keys=dict(rendered.keys), key_proxies=proxies)
    return replace(question, parts=(*question.parts, "packages"), packages=packages)


def _answer(host: str, calls: FurtherCalls, part: str) -> HostState:
    if host not in calls or part not in calls[host][0].parts:
        raise MissingError
    answer = calls[host][1].answer()
    return answer.state if isinstance(answer, ProbeResults) else HostState(unread={part: answer.message})

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The controller's way to the cluster: the kubeconfig, or else the first control-plane host that answers."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ...module_utils._core.errors import InputError
from ...module_utils._core.findings import Finding
from ...module_utils._kube.access import serve
from ...module_utils._kube.api import AWAY, Api, ApiError, Failure
from ...module_utils._kube.client import through_client
from ...module_utils._kube.own_server import ADMIN_CONF_SERVER
from ...module_utils._kube.state import ClusterState
from ...module_utils._probes.host.facts import FactsQuestion, HostFacts, read_facts
from .._ansible.playbook import fact_variables
from .._engine.remote import Call, Remote, Unreachable
from .._engine.settings import Settings
from .._plan.kubespray.host import directories_of
from .._plan.kubespray.variables import HostVariables

Question = TypeVar("Question")
Answer = TypeVar("Answer")

_WARM_UP = 30.0
"""How long an API server that is back may refuse requests, as it does until it has read the RBAC rules."""


@dataclass(frozen=True)
class ClusterAccess:
    """How the reading of the cluster went."""

    via: str
    """The place that answered, if any did."""
    failures: Mapping[str, Failure]
    """By the places that were tried before it."""
    first_is_needed: bool = False
    detour: Failure | None = None
    """Why `via` was asked at its own API server, and not at the one in its admin.conf."""


@dataclass(frozen=True)
class ControlPlaneHealth:
    """What is seen inside a cluster that answers."""

    cluster: ClusterState
    certificates: Mapping[str, str]
    """In PEM, by what they are of."""
    min_lifetime: float
    host: str = ""
    """The control-plane host that was asked, and the files that scale.yml will miss there."""
    missing_files: Sequence[str] = ()
    gap: Finding | None = None
    """Why no such host could be asked."""


@dataclass(frozen=True)
class Scope:
    limit: str
    workers: tuple[str, ...] = ()
    """The kube_node hosts inside the limit."""
    joined: tuple[str, ...] = ()
    """Those of them that have a Node."""
    reconfigures: bool = False
    """Whether the run will change those too."""


class Cluster:
    def __init__(
        self,
        remote: Remote,
        settings: Settings,
        control_planes: Sequence[str],
        variables: Callable[[str], HostVariables],
    ) -> None:
        self._remote, self._settings, self._variables = remote, settings, variables
        self._facts: dict[str, Call[HostFacts]] = {}
        self.hosts = () if settings.kubeconfig else tuple(control_planes)
        """The control-plane hosts that may be contacted: none, with a kubeconfig."""
        self.via = ""
        """The place that gave the last answer, if there was one."""
        self.failures: dict[str, Failure] = {}
        """The places that were given up."""
        self._detours: dict[str, Failure] = {}

    @property
    def last_failure(self) -> Failure:
        """Why `ask` gave no answer."""
        return next(reversed(self.failures.values()))

    def ask(self, work: Callable[[Api, Question], Answer], question: Question, *, seconds: float) -> Answer | None:
        """The result of `work`, a function of module_utils. With None, see `failures`."""
        self.via = ""
        places = ("scaleguard_kubeconfig",) if self._settings.kubeconfig else self.hosts
        if not places:
            self.failures["inventory"] = Failure("no_control_plane", "the group kube_control_plane has no host")
        seconds += 2 * self._settings.probe_timeout  # to start kubectl or the client, and for the first request
        for place in (each for each in places if each not in self.failures):
            answer = self._ask_at(place, work, question, seconds)
            if isinstance(answer, Unreachable) and answer.cause == ADMIN_CONF_SERVER:
                self._detours[place] = Failure(answer.cause, answer.message)
                answer = self._ask_at(place, work, question, seconds)
            if not isinstance(answer, Unreachable):
                self.via = place
                return answer
            self.failures[place] = Failure(answer.cause, answer.message)
        return None

    def access(self, *, first_is_needed: bool = False) -> ClusterAccess:
        return ClusterAccess(self.via, dict(self.failures), first_is_needed, self._detours.get(self.via))

    def retry(self, ask: Callable[[], Answer | None], deadline: float, tell: Callable[[str], None]) -> Answer | None:
        """Repeat `ask` until the deadline, at the places whose API server is only away. `tell` gets such a place."""
        warm_by: dict[str, float] = {}
        while (answer := ask()) is None:
            now = time.monotonic()
            warm_by |= {place: now + _WARM_UP for place, failure in self.failures.items() if failure.cause in AWAY}
            away = [place for place in self.failures if now < warm_by.get(place, now)]
            if not away or now + 1 >= deadline:
                break
            tell(away[-1])
            time.sleep(1)
            for place in away:
                del self.failures[place]
        return answer

    def start_over(self, *, only_away: bool = False) -> None:
        """If every place has been given up, let them be tried again: an API server may be back by now."""
        if len(self.failures) >= max(len(self.hosts), 1):
            kept = {place: each for place, each in self.failures.items() if only_away and each.cause not in AWAY}
            self.failures = kept

    def facts_of(self, host: str) -> Call[HostFacts]:
        """Asked for once. They are those of any host, as the control planes' are needed here anyway."""
        if host not in self._facts:
            question = FactsQuestion(self._settings.probe_timeout, facts_only=True, with_listing=host in self.hosts)
            self._facts[host] = self._remote.ask(host, read_facts, question, seconds=question.timeout)
        return self._facts[host]

    def _ask_at(
        self, place: str, work: Callable[[Api, Question], Answer], question: Question, seconds: float
    ) -> Answer | Unreachable:
        try:
            if self.hosts:
                call = self._remote.ask(place, work, question, seconds=seconds, entry=serve, **self._options(place))
            else:
                call = self._remote.here(lambda: self._with_client(work, question), seconds=seconds)
            return self._await(place, call)
        except InputError as error:
            return Unreachable("bad_input", str(error))

    def _await(self, place: str, call: Call[Answer]) -> Answer | Unreachable:
        # Reading facts is quick, so it tells a host that hangs from work that takes long.
        if self.hosts and isinstance(lost := self.facts_of(place).answer(), Unreachable):
            call.cancel()
            return Unreachable("no_ssh", lost.message)
        return call.answer()

    def _options(self, host: str) -> dict[str, Any]:
        variables = self._variables(host)
        host_facts = self.facts_of(host).answer() if variables.may_read_facts("bin_dir", "kube_config_dir") else None
        if isinstance(host_facts, HostFacts):
            variables = variables.under(fact_variables(host_facts.facts, variables.raw))
        bin_dir, (config_dir, _cert_dir) = variables.bin_dir, directories_of(variables)
        return {
            # On Flatcar kubespray's bootstrap replaces the default, and a bare name is looked for there too.
            "kubectl": "kubectl" if bin_dir in ("", "/usr/local/bin") else f"{bin_dir}/kubectl",
            "admin_conf": f"{config_dir}/admin.conf",
            "timeout": f"{self._settings.probe_timeout:f}",
            "own_server": host in self._detours,
        }

    def _with_client(self, work: Callable[[Api, Question], Answer], question: Question) -> Answer | Unreachable:
        try:
            with through_client(self._settings.kubeconfig, self._settings.context, self._settings.probe_timeout) as api:
                return work(api, question)
        except ApiError as error:
            return Unreachable(error.cause, error.message)

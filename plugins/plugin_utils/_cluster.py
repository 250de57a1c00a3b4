# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The controller's way to the cluster: the kubeconfig, or else the first control-plane host that answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from ..module_utils._core.errors import InputError
from ..module_utils._kube.api import Api, ApiError, Failure
from ..module_utils._kube.client import through_client
from ..module_utils._probes.host.facts import FactsQuestion, HostFacts
from ._ansible.playbook import fact_variables
from ._engine.remote import Call, Remote, Unreachable
from ._plan.kubespray.host import directories_of

if TYPE_CHECKING:
    from ._ansible.variables import Variables
    from ._engine.settings import Settings

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Cluster:
    def __init__(
        self, remote: Remote, settings: Settings, control_planes: Sequence[str], variables: Callable[[str], Variables]
    ) -> None:
        self._remote, self._settings, self._variables = remote, settings, variables
        self._surveys: dict[str, Call[HostFacts]] = {}
        self.hosts = () if settings.kubeconfig else tuple(control_planes)
        """The control-plane hosts that may be contacted: none, with a kubeconfig."""
        self.via = ""
        """The place that gave the last answer, if there was one."""
        self.failures: dict[str, Failure] = {}
        """The places that were given up."""

    @property
    def last_failure(self) -> Failure:
        """Why `ask` gave no answer."""
        return next(reversed(self.failures.values()))

    def ask(
        self,
        module: str,
        work: Callable[[Api, Question], Answer],
        question: Question,
        kind: type[Answer],
        *,
        seconds: float,
    ) -> Answer | None:
        """The result of `work`, which the private `module` does on a control-plane host. With None, see `failures`."""
        self.via = ""
        places = ("scaleguard_kubeconfig",) if self._settings.kubeconfig else self.hosts
        if not places:
            self.failures["inventory"] = Failure("no_control_plane", "the group kube_control_plane has no host")
        seconds += 2 * self._settings.probe_timeout  # to start kubectl or the client, and for the first request
        for place in (each for each in places if each not in self.failures):
            try:
                if self.hosts:
                    call = self._remote.ask(place, module, question, kind, seconds=seconds, **self._access(place))
                else:
                    call = self._remote.here(lambda: self._with_client(work, question), seconds=seconds)
                answer = self._await(place, call)
            except InputError as error:
                answer = Unreachable("bad_input", str(error))
            if not isinstance(answer, Unreachable):
                self.via = place
                return answer
            self.failures[place] = Failure(answer.cause, answer.message)
        return None

    def survey(self, host: str) -> Call[HostFacts]:
        """The facts of a control-plane host, asked for once."""
        if host not in self._surveys:
            question = FactsQuestion(self._settings.probe_timeout, facts_only=True)
            self._surveys[host] = self._remote.ask(host, "host_info", question, HostFacts, seconds=question.timeout)
        return self._surveys[host]

    def _await(self, place: str, call: Call[Answer]) -> Answer | Unreachable:
        # The survey is quick, so it tells a host that hangs from work that takes long.
        if self.hosts and isinstance(silence := self.survey(place).answer(), Unreachable):
            call.cancel()
            return Unreachable("no_ssh", silence.message)
        return call.answer()

    def _access(self, host: str) -> dict[str, str]:
        variables = self._variables(host)
        survey = self.survey(host).answer() if variables.may_read_facts("bin_dir", "kube_config_dir") else None
        if isinstance(survey, HostFacts):
            variables = variables.under(fact_variables(survey.facts, variables.raw))
        bin_dir, (config_dir, _cert_dir) = variables.optional("bin_dir"), directories_of(variables)
        return {
            # On Flatcar kubespray's bootstrap replaces the default, and a bare name is looked for there too.
            "kubectl": "kubectl" if bin_dir in (None, "", "/usr/local/bin") else f"{bin_dir}/kubectl",
            "admin_conf": f"{config_dir}/admin.conf",
            "timeout": f"{self._settings.probe_timeout:f}",
        }

    def _with_client(self, work: Callable[[Api, Question], Answer], question: Question) -> Answer | Unreachable:
        try:
            with through_client(self._settings.kubeconfig, self._settings.context, self._settings.probe_timeout) as api:
                return work(api, question)
        except ApiError as error:
            return Unreachable(error.cause, error.message)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What every stage works with: the inventory, the settings, kubespray's variables, the hosts and the cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NewType

from ...module_utils._core.errors import InputError
from ...module_utils._core.findings import Finding, Status, problem, skipped
from ...module_utils._probes.host.facts import HostFacts
from .._ansible.alike import Alike
from .._ansible.controller import roles_path
from .._ansible.inventory import Inventory
from .._ansible.playbook import fact_variables
from .._ansible.variables import Variables
from .._engine.faults import bad_input
from .._engine.inputs import Host, MissingError, provides
from .._engine.remote import Remote, Unreachable
from .._engine.settings import Settings, read_settings
from .._plan.kubespray.checkout import Kubespray, TooOldError, find_kubespray
from .._plan.kubespray.entry import REMOVE_NODE, SCALE
from .._plan.kubespray.host import NAME, node_name, renamed_facts, why_no_node_name
from .._plan.kubespray.variables import HostVariables
from .._plan.planner import Planner
from .cluster import Cluster

_SSH_ARGUMENTS = "ansible_ssh_common_args"
_PLAYBOOKS = {"pre_scale": SCALE, "scale": SCALE, "pre_remove": REMOVE_NODE, "remove_gate": REMOVE_NODE}
"""By the stages that foresee one of kubespray's."""

HostSettings = NewType("HostSettings", Settings)


class Run:
    def __init__(self, inventory: Inventory, stage: str, arguments: Mapping[str, Any]) -> None:
        """`arguments` are those of the task. Its `workers` are the only ones that count."""
        self.inventory, self.stage, self.arguments = inventory, stage, arguments
        self.check_mode = inventory.check_mode
        self._settings: dict[str, tuple[Settings, list[str]]] = {}
        in_play = set(inventory.play_hosts).intersection(arguments.get("workers", inventory.play_hosts))
        self.workers = tuple(host for host in inventory.group("kube_node") if host in in_play)
        """The kube_node hosts inside the limit."""
        self._in_kube_node = frozenset(self.workers)
        self._first = inventory.first_worker
        self._node_names: dict[str, str] = {}
        self.read_in_play = Alike(inventory, inventory.variables).read
        """For a few of the variables that each of many hosts has in our play."""
        self.remote = Remote(inventory.task, self._connection_variables, self.settings().probe_timeout)

    def settings(self, host: str | None = None) -> Settings:
        """A host's settings. Those of the run are the first worker's."""
        return self._read_settings(host)[0]

    def refused_settings(self, hosts: Iterable[str]) -> Iterator[Finding]:
        of_the_run = self._read_settings(None)[1]
        yield from map(bad_input, of_the_run)
        for host in hosts:
            own = (message for message in self._read_settings(host)[1] if message not in of_the_run)
            yield from (replace(bad_input(message), hosts=(host,)) for message in own)

    def changes_after_an_error(self) -> str:
        if self.stage == "remove_node":
            return f"{REMOVE_NODE} has run."
        asked = (each.canary_token or each.smoke_image or each.quarantine for each, _refused in self._settings.values())
        if "before" in self.arguments or any(asked):
            return "A canary token or smoke pod that is left expires by itself."
        return "Nothing was changed."

    @cached_property
    def kubespray(self) -> Kubespray | None:
        try:
            return find_kubespray(self.settings().kubespray_dir, roles_path())
        except TooOldError:
            if self.stage in _PLAYBOOKS:  # the others can do without one that only roles_path leads to
                raise
            return find_kubespray(self.settings().kubespray_dir)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.inventory, self.kubespray)

    @cached_property
    def cluster(self) -> Cluster:
        return Cluster(self.remote, self.settings(), self.inventory.group("kube_control_plane"), self.planner.as_member)

    def node_name(self, host: str) -> str:
        """Empty if it cannot be worked out, as where it rests on facts that are not known."""
        if host not in self._node_names:
            try:
                self._node_names[host] = self.planner.read(host, partial(self._node_name, host))
            except InputError:
                return ""
        return self._node_names[host]

    def why_no_node_name(self, host: str) -> str:
        try:
            return "" if self.node_name(host) else why_no_node_name(self.planner.variables(host))
        except InputError as error:
            return str(error)

    def why_name_is_in_doubt(self, host: str) -> str:
        """Also where a `default` stands in for a fact that the host was not asked for."""
        if why := self.why_no_node_name(host):
            return why
        if host in self.planner.facts or not (unset := self.planner.read(host, lambda it: it.unset_facts(NAME))):
            return ""
        unset = unset.difference(self._renamed_facts(host))
        return f"{NAME} reads the fact {min(unset)}, which is not cached" if unset else ""

    def addresses(self, host: str) -> set[str]:
        """Those that the inventory gives to a host. They find its Node where its name does not."""
        names = ("ip", "ip6", "ansible_host", "inventory_hostname")
        given = self.planner.read(host, lambda variables: list(map(variables.attempt, names)))
        return {address for address in given if isinstance(address, str)}

    def learn(self, answers: Mapping[str, HostFacts | Unreachable]) -> None:
        """From now on these hosts of the play have the facts that kubespray will see."""
        answered = (
            (host, answer)
            for host, answer in answers.items()
            if isinstance(answer, HostFacts) and host not in self.planner.facts
        )
        if facts := {host: answer.facts | self._renamed_facts(host) for host, answer in answered}:
            self.planner.learn(facts)
            self._node_names.clear()

    def about_kubespray(self) -> dict[str, dict[str, str]]:
        found = self.kubespray
        return (
            {"kubespray": {"version": found.version, "path": str(found.path), "source": found.source}} if found else {}
        )

    def _read_settings(self, host: str | None) -> tuple[Settings, list[str]]:
        host = host if host and host in self._in_kube_node else self._first
        if host not in self._settings:
            try:
                self._settings[host] = self.read_in_play(host, read_settings)
            except InputError as error:
                if host == self._first:
                    raise
                self._settings[host] = self.settings(), [str(error)]
        return self._settings[host]

    def _node_name(self, host: str, variables: HostVariables) -> str:
        awaits_renaming = self.kubespray and host not in self.planner.facts
        if awaits_renaming and (variables.may_read_facts(NAME) or not variables.attempt(NAME)):
            whole = self.planner.variables(host)
            variables = whole.under(fact_variables(self._renamed_facts(host), whole.raw))
        return node_name(variables, host)

    def _renamed_facts(self, host: str) -> dict[str, object]:
        return renamed_facts(self.planner.variables(host), host) if self.kubespray else {}

    def _connection_variables(self, host: str) -> Variables:
        """Kubespray reaches hosts through a bastion by a role default, which our plays do not get by themselves."""
        variables = self.inventory.variables(host)
        if host != "bastion" and "bastion" in self.inventory.group("all") and _SSH_ARGUMENTS not in variables:
            return variables.over({_SSH_ARGUMENTS: self.planner.variables(host).get(_SSH_ARGUMENTS, "")})
        return variables


@provides
def kubespray_of(run: Run) -> Kubespray:
    if run.kubespray is None:
        raise MissingError(skipped("no_kubespray", "it applies only with kubespray"))
    return run.kubespray


def no_node_name(why: str) -> Finding:
    fix = "correct kube_override_hostname; if it rests on facts, let the host answer, or cache them"
    return problem(Status.UNKNOWN, "no_node_name", why, fix=fix, root="the name of the host's Node is not known")


@provides
def settings_of_run(run: Run) -> Settings:
    return run.settings()


@provides
def settings_of_host(host: Host, run: Run) -> HostSettings:
    return HostSettings(run.settings(host))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The other hosts that remove-node.yml will run tasks on, and whether they answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NewType

from ....module_utils._kube.api import Failure
from ....module_utils._kube.removal.model import RemovalState
from ....module_utils._probes.host.presence import Presence, PresenceQuestion, read_presence
from ..._engine.inputs import Each, Hosts, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.removal import Removal, kubectl_of
from ..._plan.kubespray.variables import RemovalVariables
from ..cluster import ClusterAccess
from ..run import Run

MOST_ASKED = 25
"""Of the hosts that are only bootstrapped. Those without a Ready Node come first."""

ControlPlaneCalls = NewType("ControlPlaneCalls", Mapping[tuple[str, ...], Call[Presence]])
"""To the first control-plane host, by each kubectl command that it will be given."""


@dataclass(frozen=True)
class BystanderCalls:
    calls: Mapping[str, Call[Presence]]
    unasked: Sequence[str] = ()


@dataclass(frozen=True)
class Bystanders:
    """The hosts that are not removed, and that kubespray bootstraps all the same."""

    lost: Mapping[str, Unreachable]
    answered: Sequence[str] = ()
    unasked: Sequence[str] = ()
    named: Sequence[str] = ()
    """The hosts that are removed."""


@dataclass(frozen=True)
class FirstControlPlane:
    host: str
    lost: Unreachable | None = None
    kubectls: Mapping[tuple[str, ...], Presence] = field(default_factory=dict)
    failure: Failure | None = None
    """Why the cluster could not be read with its admin.conf."""


@provides
def bystander_calls(
    run: Run, _found: Kubespray, hosts: Hosts, plan: Removal, state: Callable[[], RemovalState | None]
) -> BystanderCalls:
    others = set(run.inventory.play_hosts).difference(hosts, run.inventory.group("kube_control_plane")[:1])
    members = (host for group in plan.gathered_groups for host in run.inventory.group(group))
    played = list(dict.fromkeys(filter(others.__contains__, members)))
    if len(played) > MOST_ASKED and (read := state()):
        ready = {node.name for node in read.nodes if node.ready}
        played.sort(key=lambda host: host.lower() in ready)
    asked = [host for host in played[:MOST_ASKED] if run.planner.variables(host).as_type(RemovalVariables).reset_nodes]
    return BystanderCalls({host: _ask(run, host) for host in asked}, played[MOST_ASKED:] if asked else ())


@provides
def bystanders(asked: BystanderCalls, hosts: Hosts) -> Bystanders:
    answers = {host: call.answer() for host, call in asked.calls.items()}
    # Kubespray installs a missing Python on the hosts that it bootstraps.
    lost = {host: each for host, each in answers.items() if isinstance(each, Unreachable) and each.cause != "no_python"}
    return Bystanders(lost, [host for host in answers if host not in lost], asked.unasked, hosts)


@provides
def control_plane_calls(run: Run, _found: Kubespray, variables: Each[RemovalVariables]) -> ControlPlaneCalls:
    first = run.inventory.group("kube_control_plane")[:1]
    commands = dict.fromkeys(map(kubectl_of, variables.values()))
    return ControlPlaneCalls({command: _ask(run, host, command) for host in first for command in commands})


@provides
def first_control_plane(run: Run, calls: ControlPlaneCalls, access: ClusterAccess) -> FirstControlPlane:
    """Its `host` is empty if the group has none."""
    host = next(iter(run.inventory.group("kube_control_plane")), "")
    answers = {command: call.answer() for command, call in calls.items()}
    return FirstControlPlane(
        host,
        next((each for each in answers.values() if isinstance(each, Unreachable)), None),
        {command: each for command, each in answers.items() if command and isinstance(each, Presence)},
        (access.failures.get(host) if access.via else None) or (access.detour if access.via == host else None),
    )


def _ask(run: Run, host: str, kubectl: tuple[str, ...] = ()) -> Call[Presence]:
    question = PresenceQuestion(run.settings().probe_timeout, kubectl, with_cluster_id=not run.cluster.hosts)
    return run.remote.ask(host, read_presence, question, seconds=question.timeout * (1 + question.with_cluster_id))

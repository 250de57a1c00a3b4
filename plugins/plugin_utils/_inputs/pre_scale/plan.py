# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What will be done to each new host, and what that needs of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NewType

from ....module_utils._checks.platform import as_it_will_be
from ....module_utils._core.errors import InputError
from ....module_utils._core.findings import skipped
from ....module_utils._core.pins import Pins
from ....module_utils._core.versions import find_version
from ....module_utils._kube.arrival.stages import is_start_up
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.settings import LiveSettings
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.artifacts.platforms import image_architecture
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.platform import Platform
from ....module_utils._probes.join.model import Join
from ..._engine.inputs import BlockedError, Host, MissingError, provides
from ..._plan.extras import Extras, extras_of
from ..._plan.kubespray.assumptions import assumptions_for
from ..._plan.kubespray.cache import Cache
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.host_needs import needs_for
from ..._plan.kubespray.toolchain import spoiled_version
from ..._plan.kubespray.variables import HostVariables
from ..._plan.model import ArtifactPlan, Plan
from ..._plan.needs import Assumptions, Needs, kubeadm_needs
from ..._plan.node import given_labels, given_taints, own_labels
from ..._plan.pin_faults import TableFaults
from ..run import Run
from .hosts import Contact


@dataclass(frozen=True)
class Plans:
    real: Plan
    guessed: Plan
    """For the hosts that kubespray has yet to give Python. Without their facts, only the pins hold."""


Labels = NewType("Labels", Mapping[str, str])
"""Those that the host's Node will have."""
Agents = NewType("Agents", Sequence[DaemonSet])
"""The DaemonSets that will have a pod on the host."""
UnknownAddresses = NewType("UnknownAddresses", Mapping[str, bool])
"""The control planes whose address nothing tells, and whether each is the first."""


@provides
def plans(run: Run, contacts: Mapping[str, Contact], nodes: Sequence[Node] | None) -> Plans:
    answers = {host: run.cluster.facts_of(host).answer() for host in run.cluster.hosts}
    facts = {host: each.facts for host, each in answers.items() if isinstance(each, HostFacts)} | {**run.planner.facts}
    addresses = {node.name: node.addresses[0] for node in nodes or () if node.addresses}
    usual = {"architecture": "x86_64", "system": "Linux"}
    guessed = {host: usual for host, contact in contacts.items() if contact.awaits_python}
    real = run.planner.plan(facts, addresses)
    return Plans(real, run.planner.plan(facts | guessed, addresses) if guessed else real)


@provides
def pins(host: Host, contact: Contact, platform: Callable[[], Platform], both: Callable[[], Plans]) -> Pins:
    if contact.awaits_python:
        with suppress(InputError):  # some variable needs the real facts
            return both().guessed.pins(host)
    installed = platform()
    return as_it_will_be(both().real.pins(host), installed)


@provides
def artifact_plan(host: Host, _answered: HostFacts, both: Plans) -> ArtifactPlan:
    if spoiled_version(both.real.variables(host)):
        raise BlockedError("kubespray.toolchain")
    return both.real.artifacts(host)


@provides
def table_faults(
    host: Host, contact: Contact, plan: Callable[[], ArtifactPlan], both: Callable[[], Plans]
) -> TableFaults:
    if contact.awaits_python:
        with suppress(InputError):
            guess = both().guessed.artifacts(host).table
            if guess and (on_any_architecture := [fault for fault in guess.faults if fault.cause.misspelt]):
                return replace(guess, faults=on_any_architecture)
    if table := plan().table:
        return table
    raise MissingError(skipped("no_kubespray", "without kubespray there is no download table"))


@provides
def download_cache(plan: ArtifactPlan) -> Cache:
    if plan.cache is None:
        raise MissingError(skipped("no_kubespray", "without kubespray there is no download cache"))
    return plan.cache


@provides
def extras(host: Host, run: Run, _answered: HostFacts, both: Plans) -> Extras:
    return extras_of(run.inventory.variables(host), both.real.variables(host))


@provides
def labels(host: Host, run: Run, facts: HostFacts, plan: ArtifactPlan | None, variables: HostVariables) -> Labels:
    planned = plan.fetches[0].artifacts.architecture if plan else ""
    architecture = planned or image_architecture(str(facts.facts.get("architecture")))
    return Labels(own_labels(run.node_name(host) or host, architecture) | given_labels(host, variables))


@provides
def agents(
    host: Host,
    run: Run,
    _planned: ArtifactPlan,
    labels: Labels,
    variables: HostVariables,
    cluster: ClusterState | None,
    daemonsets: Callable[[], Sequence[DaemonSet]],
) -> Agents:
    name = run.node_name(host) or host
    taints = [each for each in given_taints(host, variables) if not is_start_up(each)]  # those only delay a pod
    return Agents([each for each in (daemonsets() if cluster else ()) if each.lands_on(name, labels, taints)])


@provides
def join(host: Host, run: Run, _answered: HostFacts, both: Plans) -> Join:
    try:
        return both.real.join(host)
    except InputError:
        if run.kubespray and run.inventory.only_under_old_name("kube_control_plane"):
            raise BlockedError("inventory.groups") from None
        raise


@provides
def unknown_addresses(both: Plans) -> UnknownAddresses:
    addresses = both.real.control_planes
    return UnknownAddresses({host: not place for place, host in enumerate(addresses) if not addresses[host]})


@provides
def needs(run: Run, facts: HostFacts, variables: HostVariables, live: LiveSettings | None) -> Needs:
    live = live or LiveSettings()
    if run.kubespray:
        return needs_for(variables, run.kubespray, run.inventory, live, facts.os_release)
    return kubeadm_needs(live, find_version(facts.platform.programs.get("kubelet", "")) if facts.platform else None)


@provides
def assumptions(kubespray: Kubespray, _answered: HostFacts, variables: HostVariables) -> Assumptions:
    return variables.once(assumptions_for, lambda: assumptions_for(variables, kubespray))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which hosts are new, and what each answers to the first question."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NewType, cast

from ....module_utils._kube.state import PATIENCE, ClusterQuestion, ClusterState, read_cluster
from ....module_utils._probes.host.facts import FactsQuestion, HostFacts, read_facts
from ....module_utils._probes.host.platform import Platform
from ..._engine.inputs import BlockedError, Host, Hosts, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.variables import HostVariables
from ..cluster import ClusterAccess
from ..run import Run
from .blank_host import before_kubespray
from .stale_nodes import reinstalled

# What kubespray's bootstrap provides, where the host has no Python.
_BOOTSTRAPPED = ("auto", "auto_silent", "auto_legacy", "auto_legacy_silent", "/usr/bin/python3", "/opt/bin/python")
# With no limit and no list of Nodes, any worker may be new. Where that blocks the run, a fleet is left alone.
_MOST_TAKEN_FOR_NEW = 25


@dataclass(frozen=True)
class Candidates:
    """The hosts that are taken for new, while they are being asked for their facts."""

    calls: Mapping[str, Call[HostFacts]]
    with_nodes: ClusterState | None
    """The cluster's Nodes alone, where the limit does not say which hosts are meant, or how."""
    as_new: tuple[str, ...] = ()


AsNewHosts = NewType("AsNewHosts", tuple[str, ...])
"""The workers that have joined, and are judged as if a host like them were added now."""


@dataclass(frozen=True)
class Contact:
    answer: HostFacts | Unreachable
    gets_python: bool
    """Whether kubespray would install the Python that Ansible looks for, were it missing."""

    @property
    def awaits_python(self) -> bool:
        return self.gets_python and isinstance(self.answer, Unreachable) and self.answer.cause == "no_python"


@provides
def candidates(run: Run) -> Candidates:
    for host in run.cluster.hosts:
        run.cluster.facts_of(host)
    if run.settings().as_new:
        return _with_joined(run)
    # With a limit the new hosts are known, and are asked while the cluster is read.
    known = None if run.inventory.limit else ask_cluster(run, ClusterQuestion(parts=("nodes",)))
    calls = {host: _ask(run, host) for host in (run.workers if run.inventory.limit else _without_node(run, known))}
    # A token or a name may rest on facts. By its name, such a host may turn out to have joined.
    early = {
        host
        for host in calls
        if run.planner.variables(host).may_read_facts("kubeadm_token") or (known and run.why_name_is_in_doubt(host))
    }
    run.learn({host: calls[host].answer() for host in early})
    nodes = {node.name for node in known.nodes} if known else set()
    calls = {host: calls[host] for host in calls if host not in early or run.node_name(host) not in nodes}
    return Candidates({**calls, **reinstalled(run, known.nodes if known else (), partial(_ask, run))}, known)


@provides
def new_hosts(found: Candidates) -> Hosts:
    return Hosts(tuple(found.calls))


@provides
def contacts(run: Run, found: Candidates, _read_meanwhile: ClusterAccess | None) -> Mapping[str, Contact]:
    """From here on, the variables of the new hosts have their facts."""
    answers = {host: call.answer() for host, call in found.calls.items()}
    run.learn(answers)
    return {host: Contact(answer, _gets_python(run, host)) for host, answer in answers.items()}


@provides
def contact(host: Host, of_all: Mapping[str, Contact]) -> Contact:
    return of_all[host]


@provides
def as_new_hosts(found: Candidates) -> AsNewHosts:
    return AsNewHosts(found.as_new)


@provides
def host_facts(host: Host, run: Run, contact: Contact, as_new: AsNewHosts) -> HostFacts:
    if isinstance(contact.answer, Unreachable):
        raise BlockedError("host.access")
    if host in as_new and contact.answer.listing:
        listing = before_kubespray(contact.answer.listing, with_runtime=run.planner.variables(host).installs_runtime)
        return replace(contact.answer, listing=listing)
    return contact.answer


@provides
def platform(facts: HostFacts) -> Platform:
    return cast("Platform", facts.platform)


@provides
def variables(host: Host, run: Run, _with_facts: Contact) -> HostVariables:
    return run.planner.variables(host)


def ask_cluster(run: Run, question: ClusterQuestion) -> ClusterState | None:
    return run.cluster.ask(read_cluster, question, seconds=PATIENCE * run.settings().probe_timeout)


def _with_joined(run: Run) -> Candidates:
    """For scaleguard_as_new. A worker that has not joined is judged as ever. scale.yml adds no control plane."""
    known = ask_cluster(run, ClusterQuestion(parts=("nodes",)))
    is_known = bool(known and not known.unread)
    workers = run.workers if is_known or run.inventory.limit else _without_node(run, known)
    calls = {host: _ask(run, host) for host in workers}
    run.learn({host: call.answer() for host, call in calls.items()})  # a token or a name may rest on facts
    new = frozenset(_without_node(run, known) if is_known else ())
    control_planes = frozenset(run.inventory.group("kube_control_plane")) - new
    calls = {host: call for host, call in calls.items() if host not in control_planes}
    return Candidates(calls, known, tuple(host for host in calls if host not in new))


def _ask(run: Run, host: str) -> Call[HostFacts]:
    bin_dir = run.planner.variables(host).attempt("bin_dir")
    bin_dir, timeout = bin_dir if isinstance(bin_dir, str) else "", run.settings(host).probe_timeout
    question = FactsQuestion(timeout, bin_dir, with_listing=True)
    return run.remote.ask(host, read_facts, question, seconds=question.timeout)


def _gets_python(run: Run, host: str) -> bool:
    variables, name = run.planner.variables(host), "ansible_python_interpreter"
    return bool(run.kubespray) and (name not in variables or variables.attempt(name) in _BOOTSTRAPPED)


def _without_node(run: Run, known: ClusterState | None) -> Sequence[str]:
    """Plain kubeadm names a Node after the machine, so there an address tells too."""
    if not known or known.unread:
        is_blocked = "inventory.scope" not in run.settings().skip | run.settings().warn_only
        return () if is_blocked and len(run.workers) > _MOST_TAKEN_FOR_NEW else run.workers
    names, addresses = {node.name for node in known.nodes}, {each for node in known.nodes for each in node.addresses}

    def has_node(host: str) -> bool:
        return run.node_name(host) in names or not (run.kubespray or addresses.isdisjoint(run.addresses(host)))

    return [host for host in run.workers if not has_node(host)]

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The control planes and the members of etcd, and which of those kubespray would take out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from ....module_utils._probes.host.etcd import Etcd, Member, read_etcd
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.inputs import Each, Hosts, MissingError, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.facts import facts_to_keep
from ..._plan.kubespray.removal import MemberSearch, Removal
from ..._plan.kubespray.variables import HostVariables, RemovalVariables
from ..run import Run
from .cluster import Addresses, Match
from .hosts import Answers, Choice


@dataclass(frozen=True)
class Groups:
    """In the inventory's order."""

    control_planes: Sequence[str]
    etcd: Sequence[str]
    named: Sequence[str]


@dataclass(frozen=True)
class EtcdCall:
    host: str
    call: Call[Etcd] | None
    """None where nothing says how to ask."""
    is_needed: bool = False
    """Whether remove-node.yml will run etcdctl there too."""


@dataclass(frozen=True)
class EtcdAnswer:
    host: str
    answer: Etcd | Unreachable | None
    is_needed: bool = False


@dataclass(frozen=True)
class Seat:
    """A host that is removed, and its part in etcd."""

    member: Member | None
    in_group: bool = True
    sought: str = ""
    """The URL or address by which kubespray looks for the member; empty if it cannot be worked out."""
    found: Sequence[Member] = ()
    node_lookup_fails: bool = False
    has_events_member: bool = False


@dataclass(frozen=True)
class Membership:
    members: Sequence[Member]
    seats: Mapping[str, Seat]
    search: MemberSearch


def ask_etcd(run: Run, plan: Removal, variables: RemovalVariables) -> EtcdCall:
    """Where kubespray asks, and with the variables of a host that is removed, as it does."""
    host = next(iter(run.inventory.group("etcd") or run.inventory.group("kube_control_plane")), "")
    question = plan.etcd_question(variables, run.settings().probe_timeout) if host else None
    call = run.remote.ask(host, read_etcd, question, seconds=question.seconds) if question else None
    return EtcdCall(host, call, is_needed="etcd" in variables.group_names)


@provides
def groups(run: Run, hosts: Hosts) -> Groups:
    return Groups(run.inventory.group("kube_control_plane"), run.inventory.group("etcd"), hosts)


@provides
def etcd_call(run: Run, plan: Removal, named: Groups, variables: Each[RemovalVariables]) -> EtcdCall:
    """kubeadm puts a member on each control-plane host, whatever the group etcd says."""
    stacked = (
        host
        for host, own in variables.items()
        if host in named.control_planes and (own.etcd_deployment_type == "kubeadm" or not run.kubespray)
    )
    host = next((host for host in variables if host in named.etcd), "") or next(stacked, "")
    if not host:
        raise MissingError
    return ask_etcd(run, plan, variables[host])


@provides
def etcd_answer(asked: EtcdCall) -> EtcdAnswer:
    return EtcdAnswer(asked.host, asked.call.answer() if asked.call else None, asked.is_needed)


@provides
def membership(
    run: Run,
    etcd: EtcdAnswer,
    plan: Removal,
    chosen: Choice,
    variables: Each[RemovalVariables],
    addresses: Each[Addresses],
    matches: Each[Match],
    answers: Answers,
) -> Membership:
    if not (isinstance(etcd.answer, Etcd) and etcd.answer.members and run.kubespray and run.planner.playbook):
        raise MissingError
    members, search, seats = etcd.answer.members, plan.member_search, {}
    kept = {
        host: facts_to_keep(run.kubespray, variables[host], answer.facts)
        for host, answer in answers.items()
        if isinstance(answer, HostFacts) and host in variables
    }
    # etcd_peer_url reads a fact that kubespray sets, and reads it through hostvars.
    view = HostVariables.of(run.planner.playbook.view(run.planner.facts, lambda host: kept.get(host, {})))
    for host, own in variables.items():
        node = matches[host].own if host in matches else None
        known = {*addresses.get(host, ()), *(node.addresses if node else ())}
        at_host = (each for each in members if not known.isdisjoint(map(host_in, each.peer_urls)))
        # kubeadm names a member after its Node. Kubespray's own names follow the inventory's order, which may change.
        of_node = (each for each in members if node and each.name == node.name)
        given = own.ip or own.access_ip if own.ipv4_stack else own.ip6 or own.access_ip6
        url = plan.variables(view(host)).attempt("etcd_peer_url")
        address = given or next(iter(node.addresses if node else ()), "")
        sought = (url if isinstance(url, str) else "") if search.by_peer_url else address
        asks = search.asks_for_node and (search.asks_even_with_address or not given)
        seats[host] = Seat(
            next(at_host, None) or next(of_node, None),
            "etcd" in own.group_names,
            sought,
            [each for each in members if sought and _is_found(each, sought, search)],
            node_lookup_fails=asks and not (node and list(chosen.terms) == [node.name]),
            has_events_member=own.etcd_events_cluster_setup and not search.removes_events_member,
        )
    return Membership(members, seats, search)


def host_in(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _is_found(member: Member, sought: str, search: MemberSearch) -> bool:
    if search.by_peer_url:
        return member.peer_urls[:1] == (sought,)
    return any(sought in url if search.by_substring else sought == host_in(url) for url in member.peer_urls)

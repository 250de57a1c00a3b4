# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which hosts are to be removed, and what remove-node.yml will do to each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NewType

from ....module_utils._core.errors import InputError
from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.host_patterns import hosts_of, terms_of, without_a_host
from ..._engine.inputs import BlockedError, Host, Hosts, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.host import NAME
from ..._plan.kubespray.removal import Drain, Removal, drained_name
from ..._plan.kubespray.variables import RemovalVariables
from ..pre_scale import kubespray as of_pre_scale
from ..run import Run

NODE = "node"

search = of_pre_scale.search
"""This stage provides it too."""

DrainedNames = NewType("DrainedNames", Mapping[str, str])
"""By host, the Node that remove-node.yml would drain and delete."""
FactCalls = NewType("FactCalls", Mapping[str, Call[HostFacts]])
"""To the hosts that will be reset. remove-node.yml does not contact the others, so neither does this."""
Answers = NewType("Answers", Mapping[str, HostFacts | Unreachable])


@dataclass(frozen=True)
class Choice:
    """What the variable `node` says."""

    terms: Sequence[str] = ()
    hosts: Sequence[str] = ()
    """Inside the limit."""
    left_out: Sequence[str] = ()
    unmatched: Sequence[str] = ()
    only_in_inventory: bool = False
    known: Sequence[str] = field(default=(), repr=False)


@provides
def choice(run: Run) -> Choice:
    inventory = run.inventory
    value = without_a_host(inventory).get(NODE)
    if isinstance(value, dict | bool):
        raise InputError(f"{NODE} is a {type(value).__name__}; expected hosts, as in -e {NODE}=worker3,worker4")
    terms = terms_of([str(each) for each in value] if isinstance(value, list) else "" if value is None else str(value))
    if not terms:
        return Choice(only_in_inventory=value is None and NODE in inventory.variables(inventory.first_worker))
    unmatched = [term for term in terms if not hosts_of(inventory, [term.lstrip("!&")])]
    hosts, in_play = hosts_of(inventory, terms), frozenset(inventory.play_hosts)
    inside, outside = ([host for host in hosts if (host in in_play) is wanted] for wanted in (True, False))
    return Choice(terms, inside, outside, unmatched, known=inventory.group("all"))


@provides
def named_hosts(chosen: Choice) -> Hosts:
    if not chosen.hosts:
        raise BlockedError("remove.scope")
    return Hosts(tuple(chosen.hosts))


@provides
def removal(run: Run) -> Removal:
    return Removal(run.kubespray)


@provides
def fact_calls(run: Run, hosts: Hosts, plan: Removal) -> FactCalls:
    for host in run.cluster.hosts[:1]:
        run.cluster.facts_of(host)
    reset = (host for host in hosts if run.kubespray and plan.variables(run.planner.variables(host)).reset_nodes)
    return FactCalls({host: run.cluster.facts_of(host) for host in reset})


@provides
def drained_names(run: Run, hosts: Hosts, calls: FactCalls) -> DrainedNames:
    run.learn({host: calls[host].answer() for host in calls if run.planner.variables(host).may_read_facts(NAME)})
    if not run.kubespray:
        return DrainedNames({host: run.node_name(host) for host in hosts})
    return DrainedNames({host: drained_name(run.planner.variables(host), host) for host in hosts})


@provides
def answers(run: Run, calls: FactCalls) -> Answers:
    """From here on, the variables of these hosts have their facts."""
    found = {host: call.answer() for host, call in calls.items()}
    run.learn(found)
    return Answers(found)


@provides
def variables(host: Host, run: Run, plan: Removal, _with_facts: Answers) -> RemovalVariables:
    return plan.variables(run.planner.variables(host))


@provides
def drain(plan: Removal, own: RemovalVariables) -> Drain:
    return plan.drain(own)

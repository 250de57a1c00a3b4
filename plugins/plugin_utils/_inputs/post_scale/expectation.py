# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which nodes a run expects, and what the inventory says of each."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address

from ....module_utils._core.errors import InputError
from ....module_utils._kube.arrival.model import Expected
from ....module_utils._kube.daemonsets import Taint
from ....module_utils._kube.snapshot import Snapshot
from ..._ansible.variables import Failure
from ..._engine.inputs import MissingError
from ..._plan.kubespray.host import families
from ..._plan.kubespray.variables import HostVariables
from ..._plan.node import given_labels, given_taints
from ..run import Run, no_node_name

_COMPARED = ("kube_version", "node_labels", "node_taints")


@dataclass(frozen=True)
class NodeSpec:
    """What the inventory says of a node. What it leaves open is empty."""

    version: str = ""
    pinned: bool = True
    """False where the version is only the default of today's checkout."""
    addresses: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    unresolved: Mapping[str, str] = field(default_factory=dict)
    """The variables that are set but cannot be templated, each with the reason."""


def unfit_hosts(run: Run) -> dict[str, Exception]:
    """The workers of which it cannot be said what Node to expect. Those that only lack facts are asked for them."""
    calls = {host: run.cluster.facts_of(host) for host in run.workers if _lacks_facts(run, host)}
    run.learn({host: call.answer() for host, call in calls.items()})
    unfit, owners = dict[str, Exception](), dict[str, str]()
    for host in run.workers:
        name = run.node_name(host)
        if not name:
            unfit[host] = MissingError(no_node_name(run.why_no_node_name(host)))
        elif owners.setdefault(name, host) != host:
            message = f"{owners[name]} and {host} have the same node name, {name}; correct kube_override_hostname"
            unfit |= dict.fromkeys((owners[name], host), InputError(message))
        else:
            try:
                spec_of(run, host)
            except InputError as error:
                unfit[host] = error
    return unfit


def _lacks_facts(run: Run, host: str) -> bool:
    return run.planner.read(host, _rests_on_unknown_facts) or bool(run.why_name_is_in_doubt(host))


def _rests_on_unknown_facts(variables: HostVariables) -> bool:
    values = (variables.attempt(name) for name in (*_COMPARED, "ip", "ip6") if variables.may_read_facts(name))
    is_undefined = any(isinstance(value, Failure) and value.undefined for value in values)
    return is_undefined or bool(variables.unset_facts(*_COMPARED, "ip", "ip6"))


def expect(run: Run, before: Snapshot | None, unfit: Collection[str]) -> tuple[Expected, dict[str, str]]:
    """Also the host of each expected node. The snapshot `before` a scale-out rules a selector out."""
    settings = run.settings()
    if (settings.node_selector or settings.node_count) and before is None:
        if not (settings.node_selector and settings.node_count):
            raise InputError("set scaleguard_node_selector and scaleguard_node_count together, or neither")
        if run.inventory.limit and run.workers:
            raise InputError("both --limit and scaleguard_node_selector say which nodes to expect; use one of them")
        return Expected((), settings.node_selector, settings.node_count, settle_time=settings.settle_time), {}
    hosts = {run.node_name(host): host for host in run.workers if host not in unfit}
    if before and not run.inventory.limit:
        new = set(run.arguments["new"])
        # A run that expects no node fails, and a second run after success must not.
        hosts = {name: host for name, host in hosts.items() if host in new} or hosts
    given = {
        name: run.planner.read(host, lambda it: _address(it, "ip", "ansible_host")) for name, host in hosts.items()
    }
    addresses = {name: address for name, address in given.items() if address}
    return Expected(tuple(hosts), addresses=addresses, settle_time=settings.settle_time), hosts


def spec_of(run: Run, host: str) -> NodeSpec:
    return run.planner.read(host, partial(_spec, host, run.read_in_play(host, lambda it: "kube_version" in it)))


def _spec(host: str, has_pin: bool, variables: HostVariables) -> NodeSpec:
    stacks = ["ip" if family == 4 else "ip6" for family in families(variables)]
    values = {name: variables.attempt(name) for name in (*_COMPARED, *stacks) if name in variables}
    return NodeSpec(
        version=variables.version_of("kube_version"),
        pinned=has_pin or "kube_version" not in variables,
        addresses=tuple(filter(None, (_address(variables, name) for name in stacks))),
        labels=given_labels(host, variables),
        taints=given_taints(host, variables),
        unresolved={name: value.reason for name, value in values.items() if isinstance(value, Failure)},
    )


def _address(variables: HostVariables, *names: str) -> str:
    """The first of these variables that is set, as a Node would spell it; empty unless it is an address."""
    try:
        return str(ip_address(str(next(filter(None, map(variables.optional, names)), ""))))
    except (ValueError, InputError):
        return ""

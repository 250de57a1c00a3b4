# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which nodes a run expects, and what the inventory says of each."""

from __future__ import annotations

from ipaddress import ip_address

from ....module_utils._arrival.model import Expected
from ....module_utils._cluster.snapshot import Snapshot
from ....module_utils._errors import InputError
from ..._ansible.variables import Failure
from ..._checks.node_spec import NodeSpec
from ..._kubespray.host import families
from ..._kubespray.pins import version_of
from ..._plan.node import given_labels, given_taints
from ..run import Run


def expect(run: Run, before: Snapshot | None) -> tuple[Expected, dict[str, str]]:
    """Also the host of each expected node. The snapshot `before` a scale-out rules a selector out."""
    settings = run.settings()
    if (settings.node_selector or settings.node_count) and before is None:
        if not (settings.node_selector and settings.node_count):
            raise InputError("set scaleguard_node_selector and scaleguard_node_count together, or neither")
        if run.inventory.limit and run.workers:
            raise InputError("both --limit and scaleguard_node_selector say which nodes to expect; use one of them")
        return Expected((), settings.node_selector, settings.node_count, settle_time=settings.settle_time), {}
    hosts: dict[str, str] = {}
    for host in run.workers:
        name = run.node_name(host)
        if hosts.setdefault(name, host) != host:
            raise InputError(
                f"{hosts[name]} and {host} have the same node name, {name}; correct kube_override_hostname"
            )
    if before and not run.inventory.limit:
        old = set(before.not_ready).union(*before.ready.values())
        # A run that expects no node fails, and a second run after success must not.
        hosts = {name: host for name, host in hosts.items() if name not in old} or hosts
    addresses = {
        name: address for name, host in hosts.items() if (address := _address(run, host, "ip", "ansible_host"))
    }
    return Expected(tuple(hosts), addresses=addresses, settle_time=settings.settle_time), hosts


def spec_of(run: Run, host: str) -> NodeSpec:
    variables = run.planner.variables(host)
    stacks = ["ip" if family == 4 else "ip6" for family in families(variables)]
    compared = ("kube_version", *stacks, "node_labels", "node_taints")
    values = {name: variables.attempt(name) for name in compared if name in variables}
    return NodeSpec(
        version=version_of(variables, "kube_version"),
        pinned="kube_version" in run.inventory.variables(host) or "kube_version" not in variables,
        addresses=tuple(filter(None, (_address(run, host, name) for name in stacks))),
        labels=given_labels(host, variables),
        taints=given_taints(host, variables),
        unresolved={name: value.reason for name, value in values.items() if isinstance(value, Failure)},
    )


def _address(run: Run, host: str, *names: str) -> str:
    """The first of these variables that is set, as a Node would spell it; empty unless it is an address."""
    variables = run.planner.variables(host)
    try:
        return str(ip_address(str(next(filter(None, map(variables.optional, names)), ""))))
    except ValueError:
        return ""

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which facts scale.yml reads of other hosts while it adds a worker.

It reads all control planes if workers have a local API proxy, and the first if there is neither that nor a load
balancer; `etcd` if calico keeps its data there; all hosts with a proxy and no `no_proxy`, or with
`kubelet_systemd_hardening`; and all of `k8s_cluster` if the inventory declares that group. Up to 2.26, scale.yml
gathers the last by itself, one at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .checkout import Kubespray
from .facts import HOSTNAME
from .features import AddressFact
from .proxies import generates_no_proxy
from .variables import HostVariables

GUARD = "its guard against --limit"


@dataclass(frozen=True)
class FactNeed:
    fact: str
    groups: tuple[str, ...]
    reason: str
    only_first: bool = False

    def hosts(self, members: Callable[[str], Sequence[str]]) -> Sequence[str]:
        hosts = [host for group in self.groups for host in members(group)]
        return hosts[:1] if self.only_first else hosts


def fact_needs(kubespray: Kubespray, kind: AddressFact, variables: HostVariables) -> Iterator[FactNeed]:
    """`variables` are those of the new worker. The need with the plainest reason comes first."""
    address = kind.value
    if variables.loadbalancer_apiserver_localhost:
        yield FactNeed(address, ("kube_control_plane",), "the worker's local API proxy")
    elif variables.loadbalancer_apiserver is None:
        yield FactNeed(address, ("kube_control_plane",), "the address to join", only_first=True)
    if variables.kube_network_plugin == "calico" and variables.calico_datastore == "etcd":
        yield FactNeed(address, ("etcd",), "calico's etcd endpoints")
    if generates_no_proxy(variables):
        yield from _no_proxy(kubespray, address, variables)
    allows_nodes = "kube_node_addresses" in str(variables.written("kubelet_secure_addresses"))
    if allows_nodes and variables.kubelet_systemd_hardening:
        fact = "main_ips" if kind is AddressFact.MAIN else address
        yield FactNeed(fact, ("k8s_cluster", "etcd"), "kubelet_systemd_hardening")
    if kind is AddressFact.DEFAULT:
        only_first = kubespray.features.limits_fallback_ips
        groups = ("kube_control_plane",) if only_first else ("k8s_cluster", "etcd", "calico_rr")
        yield FactNeed(address, groups, "fallback_ips", only_first)
    if (group := kubespray.features.guarded_group) and not variables.ignore_assert_errors:
        yield FactNeed(AddressFact.DEFAULT.value, (group,), GUARD)


def _no_proxy(kubespray: Kubespray, address: str, variables: HostVariables) -> Iterator[FactNeed]:
    groups = ("kube_control_plane", "etcd", "calico_rr")
    wanted = groups if variables.no_proxy_exclude_workers else (*groups, kubespray.features.no_proxy_group)
    facts = (address, HOSTNAME) if kubespray.features.no_proxy_needs_host_names else (address,)
    return (FactNeed(fact, wanted, "the no_proxy that it generates") for fact in facts)

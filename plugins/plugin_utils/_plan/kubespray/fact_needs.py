# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which facts scale.yml reads of other hosts while it adds a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..._ansible.variables import Variables
from .checkout import Kubespray
from .facts import HOSTNAME, AddressFact
from .proxies import generates_no_proxy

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


def fact_needs(kubespray: Kubespray, kind: AddressFact, variables: Variables) -> Iterator[FactNeed]:
    """`variables` are those of the new worker. The need with the plainest reason comes first."""
    address = kind.value
    if variables.optional("loadbalancer_apiserver_localhost"):
        yield FactNeed(address, ("kube_control_plane",), "the worker's local API proxy")
    elif variables.optional("loadbalancer_apiserver") is None:
        yield FactNeed(address, ("kube_control_plane",), "the address to join", only_first=True)
    if variables.optional("kube_network_plugin") == "calico" and variables.optional("calico_datastore") == "etcd":
        yield FactNeed(address, ("etcd",), "calico's etcd endpoints")
    if generates_no_proxy(variables):
        yield from _no_proxy(kubespray, address, variables)
    allows_nodes = "kube_node_addresses" in str(variables.written("kubelet_secure_addresses"))
    if allows_nodes and variables.optional("kubelet_systemd_hardening"):
        fact = "main_ips" if kind is AddressFact.MAIN else address
        yield FactNeed(fact, ("k8s_cluster", "etcd"), "kubelet_systemd_hardening")
    if kind is AddressFact.DEFAULT:
        only_first = limits_fallback_ips(kubespray)
        groups = ("kube_control_plane",) if only_first else ("k8s_cluster", "etcd", "calico_rr")
        yield FactNeed(address, groups, "fallback_ips", only_first)
    guard = kubespray.text("kubernetes/preinstall/tasks/*verify-settings.y*ml")
    if "uncached_hosts" in guard and not variables.optional("ignore_assert_errors"):
        group = "k8s_cluster" if "groups['k8s_cluster'] | difference" in guard else "all"
        yield FactNeed(AddressFact.DEFAULT.value, (group,), GUARD)


def limits_fallback_ips(kubespray: Kubespray) -> bool:
    """Whether, under a limit, fallback_ips holds only the play's hosts and the first control plane."""
    return "ansible_limit" in kubespray.text("*/tasks/fallback_ips.yml")


def _no_proxy(kubespray: Kubespray, address: str, variables: Variables) -> Iterator[FactNeed]:
    tasks = kubespray.text("*/tasks/no_proxy.yml")
    workers = "k8s_cluster" if "'k8s_cluster'" in tasks else "kube_node"
    groups = ("kube_control_plane", "etcd", "calico_rr")
    wanted = groups if variables.optional("no_proxy_exclude_workers") else (*groups, workers)
    facts = (address, HOSTNAME) if f"hostvars[item]['{HOSTNAME}']" in tasks else (address,)
    return (FactNeed(fact, wanted, "the no_proxy that it generates") for fact in facts)

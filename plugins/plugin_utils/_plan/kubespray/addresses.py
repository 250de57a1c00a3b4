# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The addresses that kubespray's tasks work out for each host at run time."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..._ansible.inventory import Inventory
from .checkout import Kubespray
from .facts import given_access_address
from .host import families, node_name
from .variables import HostVariables


class Addresses:
    def __init__(
        self,
        inventory: Inventory,
        kubespray: Kubespray,
        variables: Callable[[str], HostVariables],
        live: Mapping[str, str],
    ) -> None:
        """`live` has the InternalIP of each Node, by name."""
        self._inventory = inventory
        self._kubespray = kubespray
        self._variables = variables
        self._live = live
        self._in_play = frozenset(inventory.play_hosts)

    def access_address(self, host: str) -> str:
        """Where other hosts reach `host`; empty if nothing tells."""
        variables = self._variables(host)
        # Outside the limit nothing works it out anew, so scale.yml takes it from the fact cache.
        cached = None if host in self._in_play else variables.main_access_ip
        return cached or given_access_address(variables) or self._own_address(host)

    def hostname(self, host: str) -> str:
        return self._variables(host).ansible_hostname

    def facts(self, host: str) -> dict[str, object]:
        """The facts that kubespray's defaults read of `host`, under the names that its releases use."""
        own, access = self._own_address(host), self.access_address(host)
        if not access:
            return {}
        return {"main_ip": own or access, "main_access_ip": access, "fallback_ip": own or access}

    def no_proxy_hosts(self, *, workers: bool) -> list[str]:
        # Where the inventory does not declare k8s_cluster, that group has only the hosts inside the limit.
        by_cluster = self._kubespray.features.no_proxy_group == "k8s_cluster"
        group = self._inventory.declared_group
        nodes = [*group("kube_control_plane"), *group("kube_node")] if workers else group("kube_control_plane")
        hosts = (*(group("k8s_cluster") if workers and by_cluster else nodes), *group("etcd"), *group("calico_rr"))
        return list(dict.fromkeys(hosts))

    def _own_address(self, host: str) -> str:
        variables = self._variables(host)
        if families(variables)[0] == 4:
            known = variables.ip or variables.fallback_ip or variables.ansible_default_ipv4.get("address")
        else:
            known = variables.ip6 or variables.fallback_ip6 or variables.ansible_default_ipv6.get("address")
        return str(known or self._live.get(node_name(variables, host), ""))

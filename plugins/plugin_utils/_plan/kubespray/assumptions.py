# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the inventory tells kubespray about the cluster that a host is to join."""

from __future__ import annotations

from ..._ansible.variables import Variables, flag
from ..needs import Assumptions
from .host import families

_CALICO_POOL = ("calico_pool_blocksize", "calico_ipip_mode", "calico_vxlan_mode")


def assumptions_for(variables: Variables) -> Assumptions:
    def text(name: str) -> str:
        return str(variables.optional(name) or "").strip()

    has_dns = text("dns_mode") in ("coredns", "coredns_dual")
    calico = text("kube_network_plugin") == "calico"
    pool_cidr = "calico_pool_cidr" if text("calico_pool_cidr") else "kube_pods_subnet"
    asserted = calico and not flag(variables.optional("ignore_assert_errors"))
    runtime_driver = _runtime_driver(variables)
    return Assumptions(
        network_plugin=text("kube_network_plugin"),
        pod_subnets=_subnets(variables, "kube_pods_subnet"),
        service_subnets=_subnets(variables, "kube_service_addresses"),
        dns_domain=text("dns_domain"),
        has_dns=text("dns_mode") != "none",
        dns_from_service_subnet=has_dns and not flag(variables.optional("enable_nodelocaldns")),
        calico_datastore=text("calico_datastore") if calico else "",
        calico_pool_name=text("calico_pool_name") if asserted else "",
        calico_pool={name: text(name) for name in (pool_cidr, *_CALICO_POOL) if asserted and text(name)},
        kubelet_cgroup_driver=text("kubelet_cgroup_driver") or runtime_driver,
        runtime_cgroup_driver=runtime_driver if flag(variables.optional("deploy_container_engine", True)) else "",
    )


def _subnets(variables: Variables, name: str) -> tuple[str, ...]:
    dual = "ipv6_stack" not in variables and flag(variables.optional("enable_dual_stack_networks"))
    names = (name if family == 4 else f"{name}_ipv6" for family in ((4, 6) if dual else families(variables)))
    return tuple(str(subnet) for subnet in map(variables.optional, names) if subnet)


def _runtime_driver(variables: Variables) -> str:
    runtime = variables.optional("container_manager")
    if runtime == "containerd":
        return "systemd" if flag(variables.optional("containerd_use_systemd_cgroup", True)) else "cgroupfs"
    return str(variables.optional("crio_cgroup_manager" if runtime == "crio" else "docker_cgroup_driver", ""))

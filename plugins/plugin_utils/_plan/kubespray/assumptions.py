# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the inventory tells kubespray about the cluster that a host is to join."""

from __future__ import annotations

from ..needs import Assumptions
from .checkout import Kubespray
from .host import families
from .variables import HostVariables


def assumptions_for(variables: HostVariables, kubespray: Kubespray) -> Assumptions:
    has_dns = variables.dns_mode in ("coredns", "coredns_dual")
    calico = variables.kube_network_plugin == "calico"
    asserted = calico and not variables.ignore_assert_errors
    runtime_driver = _runtime_driver(variables)
    return Assumptions(
        network_plugin=variables.kube_network_plugin,
        pod_subnets=_by_family(variables, variables.kube_pods_subnet, variables.kube_pods_subnet_ipv6),
        service_subnets=_by_family(variables, variables.kube_service_addresses, variables.kube_service_addresses_ipv6),
        dns_domain=variables.dns_domain,
        has_dns=variables.dns_mode != "none",
        dns_from_service_subnet=has_dns and not variables.enable_nodelocaldns,
        calico_datastore=variables.calico_datastore if calico else "",
        calico_pool_name=variables.calico_pool_name if asserted else "",
        calico_pool=_calico_pool(variables) if asserted else {},
        cilium_identities=_cilium_identities(variables, kubespray),
        kubelet_cgroup_driver=variables.kubelet_cgroup_driver or runtime_driver,
        runtime_cgroup_driver=runtime_driver if variables.installs_runtime else "",
    )


def _cilium_identities(variables: HostVariables, kubespray: Kubespray) -> str:
    if variables.kube_network_plugin != "cilium" and not variables.cilium_deploy_additionally:
        return ""
    is_set = "cilium_identity_allocation_mode" in variables
    return variables.cilium_identity_allocation_mode if is_set else kubespray.features.cilium_identities


def _calico_pool(variables: HostVariables) -> dict[str, str]:
    network = "calico_pool_cidr" if variables.calico_pool_cidr else "kube_pods_subnet"
    names = (network, "calico_pool_blocksize", "calico_ipip_mode", "calico_vxlan_mode")
    return {name: value for name in names if (value := getattr(variables, name))}


def _by_family(variables: HostVariables, ipv4: str, ipv6: str) -> tuple[str, ...]:
    dual = "ipv6_stack" not in variables and variables.enable_dual_stack_networks
    return tuple(filter(None, (ipv4 if family == 4 else ipv6 for family in ((4, 6) if dual else families(variables)))))


def _runtime_driver(variables: HostVariables) -> str:
    if variables.container_manager == "containerd":
        return "systemd" if variables.containerd_use_systemd_cgroup else "cgroupfs"
    return variables.crio_cgroup_manager if variables.container_manager == "crio" else variables.docker_cgroup_driver

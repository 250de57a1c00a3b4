# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What scale.yml needs of a new host, from the checkout's variables and tasks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ....module_utils._core.errors import InputError
from ....module_utils._http.model import Environment
from ....module_utils._kube.settings import LiveSettings
from ....module_utils._probes.host.packages import Manager, PackageQuestion
from ..._ansible.inventory import Inventory
from ..._ansible.variables import Failure, flag
from ..needs import (
    KUBE_PROXY,
    KUBELET,
    KUBELET_EVICTION,
    KUBELET_HEALTH_PORT,
    MIB,
    Directory,
    DnsNeeds,
    KernelModule,
    Needs,
    Port,
    SystemNeeds,
    Use,
)
from .checkout import Kubespray
from .host import bin_dir_of, directories_of, is_flatcar
from .pins import ignored_preflight_errors
from .variables import HostVariables

_IMAGE_DIRECTORIES = {"containerd": "containerd_storage_dir", "crio": "crio_root", "docker": "docker_daemon_graph"}
_MANAGERS = {"Debian": Manager.APT, "RedHat": Manager.DNF}


def needs_for(
    variables: HostVariables, kubespray: Kubespray, inventory: Inventory, live: LiveSettings, os_release: str
) -> Needs:
    """`variables` include the host's facts, and `os_release` is the text of that file."""
    for role in ("kubernetes/preinstall", "kubernetes/node"):
        files = (kubespray.path / "roles" / role / "vars" / f"{name}.yml" for name in _os_names(variables))
        if found := next((file for file in files if file.is_file()), None):
            variables = inventory.including(variables, found)
    variables = variables.over({"main_access_ip": ""})  # the package table only asks whether a task has set it
    system_id = _system_id(os_release)
    key = needs_for, kubespray, live.dns_addresses, system_id
    return variables.once(key, lambda: _needs(variables, kubespray, live, system_id))


def _system_id(os_release: str) -> str:
    """As kubespray reads it. Anything but a plain name leads to none of its files."""
    found = (line.removeprefix("ID=").replace('"', "") for line in os_release.splitlines() if line.startswith("ID="))
    return next((each for each in found if each.replace("-", "_").isidentifier()), "")


def _needs(variables: HostVariables, kubespray: Kubespray, live: LiveSettings, system_id: str) -> Needs:
    config_dir, cert_dir = directories_of(variables)
    replaces_runtime = variables.installs_runtime and not _immutable(variables)
    units = ("kubelet", *(["containerd"] if replaces_runtime and variables.container_manager == "containerd" else []))
    return Needs(
        config_dir=config_dir,
        cert_dir=cert_dir,
        system=_system(variables, kubespray),
        directories=tuple(_directories(variables, config_dir)),
        eviction=_eviction(variables),
        ports=tuple(_ports(variables)),
        dns=_dns(variables, kubespray, live),
        packages=_packages(variables, kubespray, system_id),
        ignored_preflight_errors=ignored_preflight_errors(variables, kubespray),
        sole_runtime=variables.container_manager if replaces_runtime else "",
        own_runtime="" if variables.installs_runtime else variables.container_manager,
        units={name: f"{bin_dir_of(variables)}/{name}" for name in units},
        network_plugin=variables.kube_network_plugin,
        keeps_other_cni=not variables.cilium_cni_exclusive,
        sets_clock=variables.ntp_enabled and variables.ntp_force_sync_immediately,
    )


def _os_names(variables: HostVariables) -> list[str]:
    """The files of variables that a role looks for, in its order."""
    facts = (
        variables.ansible_distribution,
        variables.ansible_distribution_version,
        variables.ansible_distribution_release,
        variables.ansible_distribution_major_version,
        variables.ansible_os_family,
    )
    name, version, release, major, family = (fact.lower().replace("/", "_") for fact in facts)
    return [f"{name}-{version}", f"{name}-{release}", f"{name}-{major}", name, family]


def _system(variables: HostVariables, kubespray: Kubespray) -> SystemNeeds:
    in_use = (variables.kube_network_plugin, _proxy_mode(variables, kubespray))
    any_distribution = variables.allow_unsupported_distribution_setup
    return SystemNeeds(
        asserted=not variables.ignore_assert_errors,
        distributions=() if any_distribution else tuple(variables.supported_os_distributions),
        memory_mb=variables.minimal_node_memory_mb,
        kernels={
            feature: version for feature, version in kubespray.features.oldest_kernels.items() if feature in in_use
        },
        modules=tuple(_modules(variables, kubespray)),
        sysctls=tuple(str(each["name"]) for each in variables.additional_sysctl if "name" in each),
        ignores_unknown_sysctls=kubespray.features.can_ignore_unknown_sysctls and variables.sysctl_ignore_unknown_keys,
        sysctl_file=variables.sysctl_file_path,
    )


def _proxy_mode(variables: HostVariables, kubespray: Kubespray) -> object:
    """None where there is no kube-proxy, and this release then prepares no host for one."""
    spares = kubespray.features.spares_host_without_kube_proxy
    return None if spares and variables.kube_proxy_remove else variables.kube_proxy_mode


def _modules(variables: HostVariables, kubespray: Kubespray) -> Iterator[KernelModule]:
    mode = _proxy_mode(variables, kubespray)
    if mode == "ipvs":
        for name in variables.kube_proxy_ipvs_modules:
            yield KernelModule(name, "kube_proxy_mode: ipvs", loaded_by_kubespray=True)
    if mode == "nftables" and kubespray.features.loads_nf_tables:
        yield KernelModule("nf_tables", "kube_proxy_mode: nftables", loaded_by_kubespray=True)
    if variables.enable_nodelocaldns:
        yield KernelModule("dummy", "enable_nodelocaldns", loaded_by_kubespray=True)
    if kubespray.features.loads_br_netfilter:
        yield KernelModule("br_netfilter", "a task of scale.yml", loaded_by_kubespray=True, only_if_it_exists=True)
    yield from _network_modules(variables)


def _network_modules(variables: HostVariables) -> Iterator[KernelModule]:
    plugin = variables.kube_network_plugin
    if plugin == "calico":
        for name, used in (("vxlan", variables.calico_vxlan_mode), ("ipip", variables.calico_ipip_mode)):
            if used not in ("", "Never"):
                yield KernelModule(name, f"calico_{name}_mode")
    if plugin == "flannel":
        yield KernelModule("br_netfilter", "kube_network_plugin: flannel")
        if variables.flannel_backend_type == "vxlan":
            yield KernelModule("vxlan", "flannel_backend_type: vxlan")


def _directories(variables: HostVariables, config_dir: str) -> Iterator[Directory]:
    """The sizes are below those of any release, so that a host that lacks them is sure to fail."""
    yield Directory(variables.local_release_dir, Use.FILES, 150 * MIB, "local_release_dir")
    yield Directory(bin_dir_of(variables), Use.PROGRAMS, 150 * MIB, "bin_dir")
    yield Directory(config_dir, Use.FILES, MIB, "kube_config_dir")
    yield Directory("/opt/cni/bin", Use.PROGRAMS, 50 * MIB)
    yield Directory("/var/lib/kubelet", Use.KUBELET, MIB)
    variable = _IMAGE_DIRECTORIES.get(variables.container_manager, "")
    if path := getattr(variables, variable, ""):
        yield Directory(path, Use.IMAGES, 100 * MIB, variable)


def _eviction(variables: HostVariables) -> Mapping[str, str]:
    extra = variables.kubelet_config_extra_args
    given = (extra.get("evictionHard") if isinstance(extra, dict) else None) or variables.eviction_hard
    if given and not isinstance(given, dict):
        raise InputError("eviction_hard is not a mapping of signals to thresholds")
    return {signal: str(threshold) for signal, threshold in (given or KUBELET_EVICTION).items()}


def _ports(variables: HostVariables) -> Iterator[Port]:
    yield KUBELET
    if health := variables.kubelet_healthz_port:
        yield replace(KUBELET_HEALTH_PORT, number=health, variable="kubelet_healthz_port")
    if variables.loadbalancer_apiserver_localhost:
        port = variables.loadbalancer_apiserver_port or variables.kube_apiserver_port
        yield Port(port, "the local API proxy", "127.0.0.1")
        if health := variables.loadbalancer_apiserver_healthcheck_port:
            yield Port(health, "the local API proxy's health check", variable="loadbalancer_apiserver_healthcheck_port")
    if variables.kube_proxy_deployed and not variables.kube_proxy_remove:
        yield from KUBE_PROXY
    if variables.enable_nodelocaldns:
        yield Port(53, "node-local DNS", variables.nodelocaldns_ip, vital=False)


def _dns(variables: HostVariables, kubespray: Kubespray, live: LiveSettings) -> DnsNeeds:
    mode = variables.dns_mode or "none"
    on_its_own = mode in ("coredns", "coredns_dual") and not variables.upstream_dns_servers
    rewritten = mode != "none" and variables.resolvconf_mode == "host_resolvconf"
    given_servers = rewritten and bool(variables.nameservers)
    node_local = [variables.nodelocaldns_ip] if variables.enable_nodelocaldns else []
    return DnsNeeds(
        file=variables.kube_resolv_conf,
        rewritten=rewritten,
        server_asserted=on_its_own and not variables.disable_host_nameservers,
        forwards_to_host=on_its_own and not given_servers,
        cluster_servers=() if given_servers else (*live.dns_addresses, *node_local),
        gets_servers=given_servers,
        gets_servers_for_packages=given_servers and kubespray.features.installs_packages_after_resolver,
    )


def _packages(variables: HostVariables, kubespray: Kubespray, system_id: str) -> PackageQuestion | None:
    manager = _MANAGERS.get(variables.ansible_os_family)
    features = kubespray.features
    if manager is None or not features.package_options or _immutable(variables):
        return None
    lifetime = features.apt_index_lifetime if manager is Manager.APT else 0 if features.refreshes_dnf else None
    proxies = [str(each or "") for each in (variables.http_proxy, variables.https_proxy)]
    # Amazon Linux's $releasever is not its major version.
    amazon = variables.ansible_distribution == "Amazon"
    return PackageQuestion(
        manager,
        _wanted_packages(variables),
        lifetime,
        Environment() if variables.skip_http_proxy_on_os_packages else Environment(*proxies),
        "" if amazon else variables.ansible_distribution_major_version,
        sets_proxy=manager is Manager.DNF
        and not variables.skip_http_proxy_on_os_packages
        and features.sets_dnf_proxy(system_id),
    )


def _wanted_packages(variables: HostVariables) -> tuple[str, ...]:
    table: Mapping[str, Any] = variables.written("pkgs") or {}
    if not isinstance(table, Mapping) or not table:
        lists = (variables.attempt(name) for name in ("required_pkgs", "common_required_pkgs"))
        return tuple(str(name) for names in lists if isinstance(names, list) for name in names if name)

    def holds(condition: object) -> bool:
        value = variables.evaluate(condition)
        return not isinstance(value, Failure) and flag(value)

    def applies(rule: Any) -> bool:
        if not isinstance(rule, Mapping):
            return all(map(holds, rule or ()))
        in_group = "groups" not in rule or not set(rule["groups"]).isdisjoint(variables.group_names)
        return holds(rule.get("enabled", True)) and in_group and ("os" not in rule or _is_os(variables, rule["os"]))

    return tuple(str(name) for name, rule in table.items() if applies(rule))


def _is_os(variables: HostVariables, wanted: Mapping[str, Any]) -> bool:
    """In 2.25 and 2.26 an entry of the package table is a mapping of filters, of which this is one."""
    versions = wanted.get("distributions", {}).get(variables.ansible_distribution)
    listed = (
        getattr(variables, f"ansible_distribution_{kind}") in (versions or {}).get(f"{kind}s", ())
        for kind in ("major_version", "version", "release")
    )
    return variables.ansible_os_family in wanted.get("families", ()) or versions == {} or any(listed)


def _immutable(variables: HostVariables) -> bool:
    coreos = "CoreOS" in (
        variables.ansible_distribution_file_variety,
        variables.ansible_distribution,
    )
    return is_flatcar(variables) or coreos or variables.is_fedora_coreos

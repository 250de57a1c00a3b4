# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What scale.yml needs of a new host, from the checkout's variables and tasks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ....module_utils._core.errors import InputError
from ....module_utils._http.model import Environment
from ....module_utils._kube.settings import LiveSettings
from ....module_utils._probes.host.packages import Manager, PackageQuestion
from ..._ansible.inventory import Inventory
from ..._ansible.variables import Failure, Variables, flag
from ..needs import (
    HOST_RESOLVER,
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

_IMAGE_DIRECTORIES = {"containerd": "containerd_storage_dir", "crio": "crio_root", "docker": "docker_daemon_graph"}
_MANAGERS = {"Debian": Manager.APT, "RedHat": Manager.DNF}


def needs_for(variables: Variables, kubespray: Kubespray, inventory: Inventory, live: LiveSettings) -> Needs:
    """`variables` include the host's facts."""
    for role in ("kubernetes/preinstall", "kubernetes/node"):
        files = (kubespray.path / "roles" / role / "vars" / f"{name}.yml" for name in _os_names(variables))
        if found := next((file for file in files if file.is_file()), None):
            variables = inventory.including(variables, found)
    variables = variables.over({"main_access_ip": ""})  # the package table only asks whether a task has set it
    return variables.once((needs_for, kubespray, live.dns_addresses), lambda: _needs(variables, kubespray, live))


def _needs(variables: Variables, kubespray: Kubespray, live: LiveSettings) -> Needs:
    config_dir, cert_dir = directories_of(variables)
    replaces_runtime = _on(variables, "deploy_container_engine", default=True) and not _immutable(variables)
    return Needs(
        config_dir=config_dir,
        cert_dir=cert_dir,
        system=_system(variables, kubespray),
        directories=tuple(_directories(variables, config_dir)),
        eviction=_eviction(variables),
        ports=tuple(_ports(variables)),
        dns=_dns(variables, live),
        packages=_packages(variables, kubespray),
        ignored_preflight_errors=ignored_preflight_errors(variables, kubespray),
        sole_runtime=str(variables.optional("container_manager", "")) if replaces_runtime else "",
        network_plugin=str(variables.optional("kube_network_plugin", "")),
        sets_clock=_on(variables, "ntp_enabled") and _on(variables, "ntp_force_sync_immediately"),
    )


def _os_names(variables: Variables) -> list[str]:
    """The files of variables that a role looks for, in its order."""
    name, version, release, major, family = (
        str(variables.optional(f"ansible_{fact}", "")).lower().replace("/", "_")
        for fact in (
            "distribution",
            "distribution_version",
            "distribution_release",
            "distribution_major_version",
            "os_family",
        )
    )
    return [f"{name}-{version}", f"{name}-{release}", f"{name}-{major}", name, family]


def _system(variables: Variables, kubespray: Kubespray) -> SystemNeeds:
    asserts = kubespray.text("kubernetes/preinstall/tasks/*verify-settings.yml")
    kernels = re.findall(r"kernel.* is version\('([\d.]+)', '>='\)\n +when:\n +- \w+ == '(\w+)'", asserts)
    in_use = (variables.optional("kube_network_plugin"), _proxy_mode(variables, kubespray))
    any_distribution = _on(variables, "allow_unsupported_distribution_setup")
    return SystemNeeds(
        asserted=not _on(variables, "ignore_assert_errors"),
        distributions=() if any_distribution else tuple(variables.optional("supported_os_distributions", ())),
        memory_mb=_number(variables, "minimal_node_memory_mb", 0),
        kernels={feature: version for version, feature in kernels if feature in in_use},
        modules=tuple(_modules(variables, kubespray)),
    )


def _proxy_mode(variables: Variables, kubespray: Kubespray) -> object:
    """None where there is no kube-proxy, and this release then prepares no host for one."""
    spares = "not kube_proxy_remove" in kubespray.text("kubernetes/node/tasks/main.yml")
    return None if spares and variables.optional("kube_proxy_remove") else variables.optional("kube_proxy_mode")


def _modules(variables: Variables, kubespray: Kubespray) -> Iterator[KernelModule]:
    mode, plugin = _proxy_mode(variables, kubespray), variables.optional("kube_network_plugin")
    if mode == "ipvs":
        for name in variables.items("kube_proxy_ipvs_modules", str):
            yield KernelModule(name, "kube_proxy_mode: ipvs", loaded_by_kubespray=True)
    if mode == "nftables" and "nf_tables" in kubespray.text("kubernetes/node/tasks/main.yml"):
        yield KernelModule("nf_tables", "kube_proxy_mode: nftables", loaded_by_kubespray=True)
    if _on(variables, "enable_nodelocaldns"):
        yield KernelModule("dummy", "enable_nodelocaldns", loaded_by_kubespray=True)
    if plugin == "calico":
        for name in ("vxlan", "ipip"):
            if variables.optional(f"calico_{name}_mode", "Never") != "Never":
                yield KernelModule(name, f"calico_{name}_mode")
    if plugin == "flannel":
        yield KernelModule("br_netfilter", "kube_network_plugin: flannel")
        if variables.optional("flannel_backend_type", "vxlan") == "vxlan":
            yield KernelModule("vxlan", "flannel_backend_type: vxlan")


def _directories(variables: Variables, config_dir: str) -> Iterator[Directory]:
    """The sizes are below those of any release, so that a host that lacks them is sure to fail."""
    yield Directory(str(variables.optional("local_release_dir", "/tmp")), Use.FILES, 150 * MIB, "local_release_dir")  # noqa: S108
    yield Directory(bin_dir_of(variables), Use.PROGRAMS, 150 * MIB, "bin_dir")
    yield Directory(config_dir, Use.FILES, MIB, "kube_config_dir")
    yield Directory("/opt/cni/bin", Use.PROGRAMS, 50 * MIB)
    yield Directory("/var/lib/kubelet", Use.KUBELET, MIB)
    variable = _IMAGE_DIRECTORIES.get(variables.optional("container_manager"), "")
    if path := variables.optional(variable):
        yield Directory(str(path), Use.IMAGES, 100 * MIB, variable)


def _eviction(variables: Variables) -> Mapping[str, str]:
    extra = variables.optional("kubelet_config_extra_args")
    given = (extra.get("evictionHard") if isinstance(extra, dict) else None) or variables.optional("eviction_hard")
    if given and not isinstance(given, dict):
        raise InputError("eviction_hard is not a mapping of signals to thresholds")
    return {signal: str(threshold) for signal, threshold in (given or KUBELET_EVICTION).items()}


def _ports(variables: Variables) -> Iterator[Port]:
    yield KUBELET
    if health := _number(variables, "kubelet_healthz_port", KUBELET_HEALTH_PORT.number):
        yield replace(KUBELET_HEALTH_PORT, number=health, variable="kubelet_healthz_port")
    if _on(variables, "loadbalancer_apiserver_localhost"):
        port = _number(variables, "loadbalancer_apiserver_port", _number(variables, "kube_apiserver_port", 6443))
        yield Port(port, "the local API proxy", "127.0.0.1")
        if health := _number(variables, "loadbalancer_apiserver_healthcheck_port", 0):
            yield Port(health, "the local API proxy's health check", variable="loadbalancer_apiserver_healthcheck_port")
    if _on(variables, "kube_proxy_deployed", default=not _on(variables, "kube_proxy_remove")):
        yield from KUBE_PROXY
    if _on(variables, "enable_nodelocaldns"):
        yield Port(53, "node-local DNS", str(variables.optional("nodelocaldns_ip", "")), vital=False)


def _dns(variables: Variables, live: LiveSettings) -> DnsNeeds:
    mode = variables.optional("dns_mode", "none")
    on_its_own = mode in ("coredns", "coredns_dual") and not variables.optional("upstream_dns_servers")
    rewritten = mode != "none" and variables.optional("resolvconf_mode") == "host_resolvconf"
    given_servers = rewritten and bool(variables.optional("nameservers"))
    node_local = [str(variables.optional("nodelocaldns_ip", ""))] if _on(variables, "enable_nodelocaldns") else []
    return DnsNeeds(
        file=str(variables.optional("kube_resolv_conf", HOST_RESOLVER)),
        rewritten=rewritten,
        server_asserted=on_its_own and not _on(variables, "disable_host_nameservers"),
        forwards_to_host=on_its_own and not given_servers,
        cluster_servers=() if given_servers else (*live.dns_addresses, *node_local),
    )


def _packages(variables: Variables, kubespray: Kubespray) -> PackageQuestion | None:
    manager = _MANAGERS.get(variables.optional("ansible_os_family"))
    tasks = kubespray.text("system_packages/tasks/main.yml") or kubespray.text(
        "*/preinstall/tasks/*system-packages.yml"
    )
    if manager is None or not tasks or _immutable(variables):
        return None
    if manager is Manager.APT:
        valid_time = re.search(r"cache_valid_time: \D*(\d+)", tasks)
        lifetime = float(valid_time[1]) if valid_time else None
    else:
        lifetime = 0 if re.search(r"update_cache:.*'dnf'", tasks) else None
    proxies = [str(variables.optional(name) or "") for name in ("http_proxy", "https_proxy")]
    # Amazon Linux's $releasever is not its major version.
    amazon = variables.optional("ansible_distribution") == "Amazon"
    return PackageQuestion(
        manager,
        _wanted_packages(variables),
        lifetime,
        Environment() if _on(variables, "skip_http_proxy_on_os_packages") else Environment(*proxies),
        "" if amazon else str(variables.optional("ansible_distribution_major_version", "")),
    )


def _wanted_packages(variables: Variables) -> tuple[str, ...]:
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
        in_group = "groups" not in rule or not set(rule["groups"]).isdisjoint(variables.get("group_names"))
        return holds(rule.get("enabled", True)) and in_group and ("os" not in rule or _is_os(variables, rule["os"]))

    return tuple(str(name) for name, rule in table.items() if applies(rule))


def _is_os(variables: Variables, wanted: Mapping[str, Any]) -> bool:
    """In 2.25 and 2.26 an entry of the package table is a mapping of filters, of which this is one."""
    versions = wanted.get("distributions", {}).get(variables.optional("ansible_distribution"))
    listed = (
        variables.optional(f"ansible_distribution_{kind}") in (versions or {}).get(f"{kind}s", ())
        for kind in ("major_version", "version", "release")
    )
    return variables.optional("ansible_os_family") in wanted.get("families", ()) or versions == {} or any(listed)


def _immutable(variables: Variables) -> bool:
    coreos = "CoreOS" in (
        variables.optional("ansible_distribution_file_variety"),
        variables.optional("ansible_distribution"),
    )
    return is_flatcar(variables) or coreos or _on(variables, "is_fedora_coreos")


def _on(variables: Variables, name: str, *, default: bool = False) -> bool:
    return flag(variables.optional(name, default))


def _number(variables: Variables, name: str, default: int) -> int:
    try:
        return int(variables.optional(name, default))
    except (TypeError, ValueError):
        raise InputError(f"{name} is '{variables.optional(name)}'; expected a whole number") from None

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the inventory still describes the cluster that runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_network

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.pins import Pins
from ....module_utils._core.versions import Version, find_version
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._kube.ipam import Ipam
from ....module_utils._kube.settings import LiveSettings
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.system import System
from ..._engine.checks import check, part_of
from ..._inputs.pod_plugin import AGENTS, live_plugins
from ..._inputs.pre_scale.change import ReadsKubeProxy
from ..._plan.needs import Assumptions

# From these versions on, the kubelet asks the runtime for the cgroup driver, and passes over its own setting.
_ASKS_RUNTIME = Version(1, 31)
_TELLS_DRIVER = {"containerd": Version(2, 0), "crio": Version(1, 28)}


@check(
    "cluster.settings",
    "The inventory agrees with the cluster on the network, the DNS domain and the cgroup driver.",
    fix="Set the variable to the cluster's value, or use this cluster's inventory and kubespray. Give the kubelet and "
    "the runtime one cgroup driver.",
)
def settings(
    _answered: HostFacts,
    live: LiveSettings,
    ipam: Ipam,
    daemonsets: Sequence[DaemonSet],
    pins: Pins,
    assumed: Assumptions | None,
    host: System | None,
) -> Iterator[Finding]:
    """`assumed` is None without kubespray."""
    keeps_containerd = pins.runtime == "containerd" and not pins.installs_runtime
    installed_driver = host.containerd_cgroup_driver if host and keeps_containerd else ""
    if assumed is None:
        fine = skipped("no_kubespray", "without kubespray the node takes its settings from the cluster")
        return or_else(fine, _built_by_kubespray(live), _drivers(live.cgroup_driver, installed_driver, pins))
    return or_else(
        passed("the inventory agrees with what the cluster tells of itself"),
        _plugin(assumed.network_plugin, live_plugins(daemonsets)),
        _calico(assumed, ipam),
        _networks(assumed, live),
        _cilium(assumed.cilium_identities, ipam.cilium_identities),
        # The ConfigMap kubelet-config has only kubeadm's default, as kubespray gives each kubelet a file of its own.
        _drivers(assumed.kubelet_cgroup_driver, assumed.runtime_cgroup_driver or installed_driver, pins),
    )


@part_of(settings)
def kube_proxy(live: LiveSettings | None, *, is_read: ReadsKubeProxy | None) -> Iterator[Finding]:
    if live and is_read and not live.has_kube_proxy_config:
        message = "the cluster has no ConfigMap kube-proxy; scale.yml reads it after the join, and stops"
        fix = "if kube-proxy was removed on purpose, set kube_proxy_remove: true; else restore it with cluster.yml"
        yield problem(Status.FAIL, "no_kube_proxy", message, fix=fix, subject="kube_proxy_remove")


def _differs(status: Status, cause: str, variable: str, given: str, live: str, effect: str) -> Finding:
    message = f"{variable} is {given}, but the cluster has {live}; {effect}"
    return problem(
        status, cause, message, fix=f"set {variable}: {live}, or use this cluster's inventory", subject=variable
    )


def _built_by_kubespray(live: LiveSettings) -> Iterator[Finding]:
    """It keeps certificates in ssl/, where kubeadm has pki/. A join's own caCertPath cannot be seen from here."""
    if live.client_ca_file.endswith("/ssl/ca.crt"):
        message = (
            f"kubespray built this cluster, and was not found; after a plain join the kubelet would not start "
            f"for want of {live.client_ca_file}, and kube-proxy may expect kubespray's local API proxy"
        )
        fix = "run from the kubespray checkout or set scaleguard_kubespray_dir; for a plain join, set caCertPath"
        yield problem(Status.WARN, "built_by_kubespray", message, fix=fix, subject="clientCAFile")


def _plugin(given: str, live: set[str]) -> Iterator[Finding]:
    if given not in AGENTS or given in live:
        return
    if live:
        effect = f"the node would be prepared for {given}"
        yield _differs(Status.FAIL, "network_plugin", "kube_network_plugin", given, min(live), effect)
    else:
        message = f"kube_network_plugin is {given}, but the cluster has no DaemonSet of {given}"
        fix = (
            "set kube_network_plugin to what the cluster uses: cni or none, for a plugin that kubespray does not manage"
        )
        # Only Calico's role talks to its plugin from a worker.
        status = Status.FAIL if given == "calico" else Status.WARN
        yield problem(status, "network_plugin", message, fix=fix, subject="kube_network_plugin")


def _calico(assumed: Assumptions, ipam: Ipam) -> Iterator[Finding]:
    given, live = assumed.calico_datastore, ipam.calico_datastore
    if given and live and given != live:
        effect = (
            "calico-node would not start on the new node" if live == "etcd" else "calicoctl would use the wrong store"
        )
        yield _differs(Status.FAIL, "calico_datastore", "calico_datastore", given, live, effect)
    for pool in (each for each in ipam.calico_pools if each.name == assumed.calico_pool_name):
        values = {
            **dict.fromkeys(("calico_pool_cidr", "kube_pods_subnet"), pool.network),
            "calico_pool_blocksize": str(pool.block_size),
            "calico_ipip_mode": pool.ipip_mode,
            "calico_vxlan_mode": pool.vxlan_mode,
        }
        for variable, value in assumed.calico_pool.items():
            if values[variable] not in ("", value):
                effect = f"kubespray compares it with the IPPool {pool.name}, and stops"
                yield _differs(Status.FAIL, "calico_pool", variable, value, values[variable], effect)


def _cilium(given: str, live: str) -> Iterator[Finding]:
    if given and live and given != live:
        status, effect = (
            (Status.FAIL, "the new node's agent would not get its etcd certificates")
            if live == "kvstore"
            else (Status.WARN, "the next cluster.yml would change the cluster")
        )
        yield _differs(status, "cilium_identities", "cilium_identity_allocation_mode", given, live, effect)


def _networks(assumed: Assumptions, live: LiveSettings) -> Iterator[Finding]:
    later = "the node would join, but the next cluster.yml would change the cluster"
    ours, theirs_all = (
        {":" in subnet for subnet in (*each.pod_subnets, *each.service_subnets)} for each in (assumed, live)
    )
    for is_ipv6 in ours - theirs_all if theirs_all else ():
        family, switch = ("IPv6", "ipv6_stack (or enable_dual_stack_networks)") if is_ipv6 else ("IPv4", "ipv4_stack")
        message = f"the inventory gives pods and Services {family}, but the cluster has none; {later}"
        yield problem(Status.WARN, "pod_subnet", message, fix=f"set {switch} to false", subject=switch.split()[0])
    for given, theirs in _other_subnets(assumed.pod_subnets, live.pod_subnets):
        yield _differs(Status.WARN, "pod_subnet", _for_family("kube_pods_subnet", given), given, theirs, later)
    for given, theirs in _other_subnets(assumed.service_subnets, live.service_subnets):
        # The DNS address is counted from the start of the first subnet.
        lost = (
            assumed.dns_from_service_subnet and given == assumed.service_subnets[0] and _start(given) != _start(theirs)
        )
        status, effect = (
            (Status.FAIL, "pods would get a DNS address where nothing answers") if lost else (Status.WARN, later)
        )
        yield _differs(status, "service_subnet", _for_family("kube_service_addresses", given), given, theirs, effect)
    if assumed.dns_domain and live.dns_domain and assumed.dns_domain != live.dns_domain:
        status, effect = (
            (Status.FAIL, "pods would not find Services by name") if assumed.has_dns else (Status.WARN, later)
        )
        yield _differs(status, "dns_domain", "dns_domain", assumed.dns_domain, live.dns_domain, effect)


def _other_subnets(given: Iterable[str], live: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for subnet in given:
        theirs = next((each for each in live if (":" in each) == (":" in subnet)), "")
        if theirs and _normal(theirs) != _normal(subnet):
            yield subnet, theirs


def _normal(subnet: str) -> str:
    try:
        return str(ip_network(subnet, strict=False))
    except ValueError:
        return subnet


def _start(subnet: str) -> str:
    return _normal(subnet).partition("/")[0]


def _for_family(variable: str, subnet: str) -> str:
    return f"{variable}_ipv6" if ":" in subnet else variable


def _drivers(kubelet: str, runtime: str, pins: Pins) -> Iterator[Finding]:
    if not (kubelet and runtime) or kubelet == runtime:
        return
    version, runtime_version = find_version(pins.kube_version), find_version(pins.runtime_version)
    tells = _TELLS_DRIVER.get(pins.runtime)
    if version and runtime_version and tells and version >= _ASKS_RUNTIME and runtime_version >= tells:
        return
    message = f"the kubelet would use the cgroup driver {kubelet}, and the runtime {runtime}; pods would not stay up"
    fix = "make kubelet_cgroup_driver and containerd_use_systemd_cgroup (or SystemdCgroup in config.toml) agree"
    yield problem(Status.FAIL, "cgroup_driver", message, fix=fix, subject="cgroup driver")

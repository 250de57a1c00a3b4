# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a scale-out needs of a new host, and takes for granted of the cluster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from ...module_utils._core.versions import Version
from ...module_utils._kube.settings import LiveSettings
from ...module_utils._probes.host.packages import PackageQuestion
from ...module_utils._probes.host.port_probes import KUBELET_PORT

MIB = 2**20
HOST_RESOLVER = "/etc/resolv.conf"
RESOLVED_RESOLVER = "/run/systemd/resolve/resolv.conf"
KUBELET_EVICTION = {
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}
"""The kubelet's own thresholds."""


def eviction_thresholds(version: Version | None, given: Mapping[str, str] | None, *, merges: bool) -> dict[str, str]:
    """The kubelet's own hold only where none at all is `given`, or with mergeDefaultEvictionSettings."""
    defaults = dict(KUBELET_EVICTION)
    if version and version < Version(1, 30):
        del defaults["imagefs.inodesFree"]
    keeps_defaults = given is None or (merges and version and version >= Version(1, 33))
    return {**(defaults if keeps_defaults else {}), **(given or {})}


@dataclass(frozen=True)
class KernelModule:
    name: str
    wanted_by: str
    loaded_by_kubespray: bool = False
    """Then its absence ends the run; any other is loaded when a pod first needs it."""
    only_if_it_exists: bool = False
    """Whether kubespray passes over a kernel that has no such module."""


@dataclass(frozen=True)
class SystemNeeds:
    asserted: bool = False
    """Whether kubespray stops on the init system, the distribution, the memory and the kernel's version."""
    distributions: tuple[str, ...] = ()
    memory_mb: int = 0
    kernels: Mapping[str, str] = field(default_factory=dict)
    """The oldest kernel that will do, by the feature that asks for it."""
    modules: tuple[KernelModule, ...] = ()
    sysctls: tuple[str, ...] = ()
    """The kernel's settings that the inventory asks for, as it spells them."""
    ignores_unknown_sysctls: bool = False
    sysctl_file: str = ""
    """The file that kubespray adds its settings to, and then applies as a whole."""


class Use(Enum):
    FILES = "files"
    PROGRAMS = "programs"
    KUBELET = "nodefs"
    IMAGES = "imagefs"


@dataclass(frozen=True)
class Directory:
    path: str
    use: Use
    size: int = 0
    """The least that will be written there, in bytes."""
    variable: str = ""


@dataclass(frozen=True)
class Port:
    number: int
    user: str
    address: str = ""
    """Empty for all of the host's."""
    vital: bool = True
    variable: str = ""


@dataclass(frozen=True)
class DnsNeeds:
    file: str = ""
    """The kubelet's; empty where kubeadm chooses."""
    rewritten: bool = False
    """Whether kubespray writes /etc/resolv.conf, and so creates it."""
    server_asserted: bool = False
    forwards_to_host: bool = False
    """Whether cluster DNS on this node would take its upstream servers from the kubelet's file."""
    cluster_servers: tuple[str, ...] = ()
    gets_servers: bool = False
    """Whether kubespray gives the host more name servers before it downloads anything."""
    gets_servers_for_packages: bool = False
    """Whether that is also before it installs the system's packages."""


@dataclass(frozen=True)
class Needs:
    config_dir: str = "/etc/kubernetes"
    cert_dir: str = "/etc/kubernetes/pki"
    system: SystemNeeds = SystemNeeds()
    directories: tuple[Directory, ...] = ()
    eviction: Mapping[str, str] = field(default_factory=lambda: KUBELET_EVICTION)
    ports: tuple[Port, ...] = ()
    dns: DnsNeeds = DnsNeeds()
    packages: PackageQuestion | None = None
    ignored_preflight_errors: tuple[str, ...] = ()
    """In lower case, as kubeadm compares them."""
    sole_runtime: str = ""
    """Kubespray uninstalls any other that runs. Empty where it touches none."""
    own_runtime: str = ""
    """The one that the host must bring, configured. Empty where kubespray installs it."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The systemd units that kubespray writes, each with the program that it starts."""
    network_plugin: str = ""
    keeps_other_cni: bool = False
    """Whether Cilium is told not to rename the CNI files of others."""
    sets_clock: bool = False

    def ignores(self, preflight_check: str) -> bool:
        return not {"all", preflight_check.lower()}.isdisjoint(self.ignored_preflight_errors)


KUBELET_HEALTH_PORT = Port(10248, "the kubelet's health check", "127.0.0.1")
KUBELET = Port(KUBELET_PORT, "the kubelet")
KUBE_PROXY = (
    Port(10256, "kube-proxy's health check", vital=False),
    Port(10249, "kube-proxy's metrics", "127.0.0.1", vital=False),
)


def kubeadm_needs(live: LiveSettings, kubelet: Version | None) -> Needs:
    """A plain join installs nothing, and gives the kubelet the cluster's configuration."""
    return Needs(
        directories=(
            Directory("/etc/kubernetes", Use.FILES),
            Directory("/opt/cni/bin", Use.PROGRAMS),
            Directory("/var/lib/kubelet", Use.KUBELET),
            Directory("/var/lib/containerd", Use.IMAGES),
        ),
        eviction=eviction_thresholds(kubelet, live.eviction or None, merges=live.merges_eviction),
        ports=(KUBELET, KUBELET_HEALTH_PORT, *KUBE_PROXY),
        dns=DnsNeeds(live.resolver_file, forwards_to_host=bool(live.dns_addresses), cluster_servers=live.dns_addresses),
        own_runtime="containerd",
    )


@dataclass(frozen=True)
class Assumptions:
    """The cluster as the inventory describes it."""

    network_plugin: str = ""
    pod_subnets: tuple[str, ...] = ()
    service_subnets: tuple[str, ...] = ()
    dns_domain: str = ""
    has_dns: bool = True
    dns_from_service_subnet: bool = False
    """Whether the kubelet's DNS server is worked out from the service subnet."""
    calico_datastore: str = ""
    calico_pool_name: str = ""
    calico_pool: Mapping[str, str] = field(default_factory=dict)
    """By variable: what kubespray asserts of that pool."""
    cilium_identities: str = ""
    kubelet_cgroup_driver: str = ""
    runtime_cgroup_driver: str = ""
    """Empty where the runtime is the host's own."""

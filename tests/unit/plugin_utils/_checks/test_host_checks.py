"""The checks of a host's state, as tables: what is seen, and the statuses and causes that follow."""

from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.versions import Version
from ansible_collections.scaleguard.kube.plugins.module_utils._http.failures import Cause, Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.nodes import Node
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.settings import LiveSettings
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.tokens import ClusterInfo
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.clock import Clock
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.facts import HostFacts
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.leftovers import Kubeconfig, Leftovers
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.listeners import Listener
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.packages import Packages, Source
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.port_probes import PortResult
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.reach import Lookup
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.storage import Volume
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import ModuleState, System
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.units import Override
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.clock import clock
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.dns import dns, local_proxy
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.identity import identity
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.leftovers import leftovers
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.packages import added_repositories, packages
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.ports import ports
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.runtime import own_runtime
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.storage import storage
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.system import system
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.network.kubelet import kubelet
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.network.mtu import mtu
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.control_plane import (
    ControlPlane,
    KubeletPort,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.host_state import LocalName, Membership
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.links import Link
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.machines import KnownMachines, Machine
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.pod_network import PodNetwork
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.tags import LeftOut
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import (
    HOST_RESOLVER,
    KUBE_PROXY,
    KUBELET,
    MIB,
    RESOLVED_RESOLVER,
    Directory,
    DnsNeeds,
    KernelModule,
    Needs,
    Port,
    SystemNeeds,
    Use,
    kubeadm_needs,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.model import Rendered
from tests.lab.certificates import DAY, NOW, certificate

GIB = 1024 * MIB
CA, OTHER_CA = certificate(), certificate()


def said(findings):
    return ", ".join(f"{each.status.value} {each.cause}".strip() for each in findings)


@pytest.mark.parametrize(
    ("needs", "host", "distribution", "expected"),
    [
        ({}, {}, "Ubuntu", "pass"),
        ({}, {"init": "openrc"}, "Alpine", "fail no_systemd, fail distribution"),
        ({"distributions": ()}, {}, "Archlinux", "pass"),
        ({}, {"memory_mb": 976}, "Ubuntu", "fail memory"),
        ({"asserted": False}, {"memory_mb": 976}, "Ubuntu", "warn memory"),
        ({"kernels": {"nftables": "5.13"}}, {"kernel": "4.18.0-553.el8_10.x86_64"}, "Rocky", "fail old_kernel"),
        ({"modules": (KernelModule("dummy", "x", loaded_by_kubespray=True),)}, {}, "Ubuntu", "fail module_absent"),
        ({"modules": (KernelModule("nf_tables", "x"),)}, {}, "Ubuntu", "pass"),
        ({"modules": (KernelModule("nf_tables", "x", loaded_by_kubespray=True),)}, {}, "Ubuntu", "fail module_absent"),
        ({"modules": (KernelModule("ipip", "x"), KernelModule("vxlan", "y"))}, {}, "Ubuntu", "warn module_disabled"),
    ],
)
def test_system(needs, host, distribution, expected):
    modules = {"dummy": ModuleState.ABSENT, "ipip": ModuleState.DISABLED, "vxlan": ModuleState.PRESENT}
    modules["nf_tables"] = ModuleState.UNLISTED
    needs = replace(SystemNeeds(asserted=True, distributions=("Ubuntu", "Rocky"), memory_mb=1024), **needs)
    assert (
        said(
            system(
                Needs(system=needs),
                replace(System("systemd", 3900, "5.15.0-kvm", modules), **host),
                HostFacts({"distribution": distribution}),
            )
        )
        == expected
    )


@pytest.mark.parametrize(
    ("path", "volume", "eviction", "expected"),
    [
        ("/releases", {}, None, "pass"),
        ("/releases", {"noexec": True}, None, "pass"),
        ("/releases", {"free": 20 * MIB}, None, "fail no_space"),
        ("/releases", {"free": GIB}, None, "pass"),
        ("/bin", {"noexec": True}, None, "fail noexec"),
        ("/bin", {"read_only": True, "free": 0}, None, "fail read_only"),
        ("/images", {"free": 12 * GIB}, None, "fail disk_pressure"),
        ("/kubelet", {"free": 12 * GIB}, None, "pass"),
        ("/images", {"free": 12 * GIB}, {"memory.available": "100Mi"}, "pass"),
        ("/kubelet", {"free": 12 * GIB}, {"nodefs.available": "20Gi"}, "fail disk_pressure"),
        ("/images", {"free": GIB, "size": 2 * GIB}, None, "warn little_space"),
        ("/kubelet", {"free_inodes": 9000}, None, "fail disk_pressure"),
        ("/images", {"free_inodes": 30000}, None, "fail disk_pressure"),
        ("/images", {"free_inodes": 3}, None, "fail no_inodes"),
        ("/images", {"inodes": 0, "free_inodes": 0}, None, "pass"),
    ],
)
def test_storage(path, volume, eviction, expected):
    uses = {"/releases": Use.FILES, "/bin": Use.PROGRAMS, "/kubelet": Use.KUBELET, "/images": Use.IMAGES}
    needs = Needs(directories=tuple(Directory(name, use, 100 * MIB) for name, use in uses.items()))
    volumes = {name: Volume(name, device, 100 * GIB, 60 * GIB, 10**6, 10**6) for device, name in enumerate(uses)}
    volumes[path] = replace(volumes[path], **volume)
    assert said(storage(replace(needs, eviction=eviction or needs.eviction), volumes, joined=False)) == expected


@pytest.mark.parametrize(("joined", "expected"), [(False, "fail no_space"), (True, "pass")])
def test_directories_on_one_volume_add_up(joined, expected):
    needs = Needs(directories=(Directory("/a", Use.FILES, 100 * MIB), Directory("/b", Use.FILES, 100 * MIB)))
    assert said(storage(needs, dict.fromkeys(("/a", "/b"), Volume("/", 1, GIB, 150 * MIB)), joined=joined)) == expected


def conf(ca=CA, name="w1", **life):
    return Leftovers(Kubeconfig(ca, certificate(f"system:node:{name}", **life)), ca=ca)


@pytest.mark.parametrize(
    ("found", "has_node", "ignored", "expected"),
    [
        (Leftovers(), False, (), "pass"),
        (conf(), True, (), "pass"),
        (conf(ca=OTHER_CA + CA), True, (), "pass"),
        (conf(), False, (), "fail deleted_node"),
        (conf(ca=OTHER_CA), True, (), "fail other_cluster"),
        (conf(name="w0"), False, (), "fail other_name"),
        (conf(end=NOW - 60), True, (), "fail expired_certificate"),
        (Leftovers(Kubeconfig()), False, (), "fail broken_kubelet_conf"),
        (Leftovers(ca=CA, bootstrap_conf=True), False, (), "fail unfinished_join, fail unfinished_join"),
        (Leftovers(ca=CA), False, ("fileavailable--etc-kubernetes-pki-ca.crt",), "pass"),
        (Leftovers(ca=OTHER_CA), False, ("all",), "fail other_cluster"),
        (
            Leftovers(manifests=("nginx-proxy.yml",), cni_configs=("10-calico.conflist", "87-podman.conflist")),
            False,
            (),
            "pass",
        ),
        (
            Leftovers(manifests=("etcd.yaml",), cni_configs=("05-cilium.conflist",)),
            False,
            (),
            "warn static_pods, fail other_cni",
        ),
        (Leftovers(runtimes={"containerd": ("a",)}), False, (), "pass"),
        (Leftovers(runtimes={"containerd": ("a",), "docker": ("db",)}), False, (), "warn runtime_removed"),
    ],
)
def test_leftovers(found, has_node, ignored, expected):
    needs = Needs(ignored_preflight_errors=ignored, sole_runtime="containerd", network_plugin="calico")
    assert said(leftovers(needs, found, Membership(CA, "w1", has_node, NOW), PodNetwork())) == expected


@pytest.mark.parametrize(
    ("listener", "has_joined", "expected"),
    [
        (Listener("::", 10250, "k3s-server"), False, "fail in_use"),
        (Listener("::", 10250, "kubelet"), False, "fail in_use"),
        (Listener("::", 10250, "kubelet"), True, "pass"),
        (Listener("127.0.0.1", 6443, "nginx", in_pod=True), True, "pass"),
        (Listener("127.0.0.1", 6443, "nginx"), True, "fail in_use"),
        (Listener("10.0.0.5", 6443, "haproxy"), False, "pass"),
        (Listener("127.0.0.1", 10256), False, "warn in_use"),
    ],
)
def test_ports(listener, has_joined, expected):
    wanted = (KUBELET, Port(6443, "the proxy", "127.0.0.1"), *KUBE_PROXY)
    assert said(ports(Needs(ports=wanted), [listener], has_joined=has_joined)) == expected


@pytest.mark.parametrize(
    ("has_joined", "other", "expected"),
    [
        (False, Machine("b", "w2", {"machine_id": "2", "product_uuid": ""}), "pass"),
        (False, Machine("b", "w1", {}), "fail duplicate_name"),
        (False, Machine("b", "w2", {"machine_id": "1", "mac": "m"}), "warn machine_id, warn mac"),
        (False, Node("w0", machine_id="1"), "warn machine_id"),
        (False, Node("w1", ready=True), "fail name_taken"),
        (False, Node("w1"), "warn stale_node"),
        (False, Node("w1", cordoned=True), "fail stale_node"),
        (True, Node("w1", ("10.0.0.1",), ready=True, machine_id="1"), "pass"),
        (True, Node("w1", ("10.0.0.9",), ready=True, machine_id="1"), "fail name_taken"),
    ],
)
def test_identity(has_joined, other, expected):
    machine = Machine("a", "w1", {"machine_id": "1", "product_uuid": "", "mac": "m"}, ("10.0.0.1",), has_joined)
    known = KnownMachines([machine], [other]) if isinstance(other, Node) else KnownMachines([machine, other], [])
    assert said(identity(machine, known, Settings())) == expected


@pytest.mark.parametrize(("taints", "status"), [((), "fail"), (("scaleguard.kube/unproven",), "warn")])
def test_a_host_under_a_stale_node_is_in_quarantine_only_if_that_node_is(taints, status):
    machine = Machine("a", "w1", {})
    known = KnownMachines([machine], [Node("w1", taints=taints)])
    assert said(identity(machine, known, Settings(quarantine=True))) == f"{status} stale_node"


@pytest.mark.parametrize(
    ("offset", "will_be_set", "expected"),
    [
        (1, False, "pass"),
        (-600, False, "warn offset"),
        (-2 * DAY, False, "fail certificate_not_valid"),
        (400 * DAY, False, "fail certificate_not_valid"),
        (-2 * DAY, True, "pass"),
    ],
)
def test_clock(offset, will_be_set, expected):
    assert (
        said(
            clock(
                Clock(NOW + offset, offset, certificate("kube-apiserver")),
                ClusterInfo(ca=CA),
                Needs(sets_clock=will_be_set),
            )
        )
        == expected
    )


@pytest.mark.parametrize(
    ("needs", "files", "expected"),
    [
        (DnsNeeds(HOST_RESOLVER), {HOST_RESOLVER: ("127.0.0.1",)}, "pass"),
        (DnsNeeds(RESOLVED_RESOLVER, rewritten=True), {HOST_RESOLVER: ("10.0.0.2",)}, "fail no_file"),
        (DnsNeeds(HOST_RESOLVER, rewritten=True), {}, "pass"),
        (DnsNeeds(HOST_RESOLVER, server_asserted=True), {HOST_RESOLVER: ()}, "fail no_server"),
        (DnsNeeds(forwards_to_host=True), {HOST_RESOLVER: ()}, "warn no_server"),
        (DnsNeeds(HOST_RESOLVER, forwards_to_host=True), {HOST_RESOLVER: ("127.0.0.53",)}, "warn loop"),
        (DnsNeeds(forwards_to_host=True), {HOST_RESOLVER: ("127.0.0.53",), RESOLVED_RESOLVER: ("10.0.0.2",)}, "pass"),
        (DnsNeeds(cluster_servers=("169.254.25.10",)), {HOST_RESOLVER: ("169.254.25.10",)}, "warn only_cluster_dns"),
    ],
)
def test_dns(needs, files, expected):
    assert said(dns(Needs(dns=needs), files, joined=False)) == expected


GOOD, GONE = Source("base"), Source("cri-o", failure=Failure(Cause.NOT_FOUND, "repo.test", "answered 404"))


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (Packages(lock_holder="apt holds it", interrupted=True), "pass"),
        (Packages(refreshes=True), "pass"),
        (Packages(("socat",), sources=(GOOD,)), "pass"),
        (Packages(("socat",)), "fail no_repository"),
        (Packages(refreshes=True, sources=(GOOD, GONE)), "fail not_found"),
        (Packages(refreshes=True, sources=(GOOD, replace(GONE, optional=True))), "pass"),
        (Packages(("socat",), sources=(GOOD, GONE)), "warn not_found"),
        (Packages(("socat",), sources=(GONE,)), "fail not_found"),
        (Packages(("socat",), sources=(Source("cdn", tried=False),)), "skip not_followed"),
        (Packages(("socat",), sources=(GOOD,), lock_holder="x", cloud_init_runs=True), "warn locked, warn cloud_init"),
        (Packages(("socat",), sources=(GOOD,), interrupted=True), "fail interrupted"),
    ],
)
def test_packages(found, expected):
    assert said(packages(found)) == expected


def test_kubelet():
    assert said(kubelet(KubeletPort({"cp1": PortResult.CLOSED}, listening=True))) == "fail rejected"
    assert {port_probe.value: said(kubelet(KubeletPort({"cp1": port_probe}))) for port_probe in PortResult} == {
        "open": "pass",
        "closed": "pass",
        "not_tried": "unknown timeout",
        **{cause: f"fail {cause}" for cause in ("rejected", "dropped", "no_route", "no_name")},
    }


@pytest.mark.parametrize(("size", "expected"), [(1500, "pass"), (9000, "warn differs")])
def test_mtu(size, expected):
    assert said(mtu(Link("ens3", size), ControlPlane("cp1", "cp1", Link("eth0", 1500)))) == expected


@pytest.mark.parametrize(
    ("own", "network", "expected"),
    [
        (("05-old.conf", "10-lab.conf"), {"cluster_files": ("10-lab.conf",)}, "fail other_cni"),
        (("05-old.conf",), {"cluster_files": ("10-lab.conf",)}, "warn other_cni"),
        (("00-multus.conf", "10-lab.conf"), {"cluster_files": ("00-multus.conf", "10-lab.conf")}, "pass"),
        (("01-old.conf",), {"cluster_files": ("05-cilium.conflist",)}, "pass"),
        ((), {"devices": {"cni0": "10.244.1.1"}, "cluster_devices": ("cni0",)}, "fail other_cni"),
        ((), {"devices": {"cni0": "10.244.1.1", "flannel.1": "10.244.1.0"}}, "warn other_cni, warn other_cni"),
        ((), {"devices": {"cni0": "10.233.65.1"}, "cluster_devices": ("cni0",)}, "pass"),
    ],
)
def test_what_another_pod_network_has_left(own, network, expected):
    seen = PodNetwork(subnets=("10.233.64.0/18", "fd00::/112"), **network)
    assert said(leftovers(Needs(network_plugin="cni"), Leftovers(cni_configs=own), Membership(), seen)) == expected


@pytest.mark.parametrize(
    ("found", "coming", "expected"),
    [
        ({"unresolved": ("socat",)}, (), "fail not_available"),
        ({"unresolved": ("socat",)}, ("rhsm_repository",), "warn not_available"),
        ({"unresolved": None}, (), "skip not_resolved"),
        ({"sources": ()}, ("rhsm_repository", "package"), "fail no_repository"),
        ({"sources": ()}, ("redhat_subscription",), "warn no_repository"),
    ],
)
def test_packages_that_cannot_be_had(found, coming, expected):
    seen = replace(Packages(("socat",), sources=(Source("main"),)), **found)
    assert said(packages(seen, Rendered(early_repositories=frozenset(coming)))) == expected


@pytest.mark.parametrize(
    ("dns", "own", "added"),
    [
        (DnsNeeds(), "fail dns", "fail dns"),
        (DnsNeeds(gets_servers=True), "fail dns", "warn dns"),
        (DnsNeeds(gets_servers=True, gets_servers_for_packages=True), "warn dns", "warn dns"),
    ],
)
def test_a_repository_that_only_kubesprays_name_servers_may_know(dns, own, added):
    sources = (Source("main", failure=Failure(Cause.DNS, "mirror.lan", "does not resolve")),)
    assert said(packages(Packages(("socat",), sources=sources), needs=Needs(dns=dns))) == own
    assert said(added_repositories(sources, Needs(dns=dns))) == added


@pytest.mark.parametrize(
    ("minor", "given", "merges", "expected"),
    [
        (29, {}, False, None),
        (30, {}, False, "5%"),
        (33, {"memory.available": "1Gi"}, False, None),
        (33, {"memory.available": "1Gi"}, True, "5%"),
    ],
)
def test_a_plain_join_keeps_the_default_thresholds_of_its_kubelet(minor, given, merges, expected):
    needs = kubeadm_needs(LiveSettings(eviction=given, merges_eviction=merges), Version(1, minor))
    assert needs.eviction.get("imagefs.inodesFree") == expected


def test_packages_that_a_tag_leaves_out():
    findings = packages(Packages(("socat",)), None, LeftOut("--skip-tags system-packages", packages=True))
    assert said(findings) == "skip left_out, warn missing"
    assert "--skip-tags system-packages" in findings[0].message


@pytest.mark.parametrize(
    ("state", "expected"), [("disabled", "fail module_disabled"), ("ignored", "pass"), ("absent", "pass")]
)
def test_a_module_that_kubespray_loads_only_if_it_exists(state, expected):
    module = KernelModule("br_netfilter", "x", loaded_by_kubespray=True, only_if_it_exists=True)
    host = System(modules={"br_netfilter": ModuleState(state)})
    assert said(system(Needs(system=SystemNeeds(modules=(module,))), host, HostFacts({}))) == expected


@pytest.mark.parametrize(
    ("lookup", "expected"), [("hosts_file", ""), ("elsewhere", "warn no_localhost"), ("not_found", "fail no_localhost")]
)
def test_the_name_of_the_local_proxy(lookup, expected):
    assert said(local_proxy(LocalName("localhost", Lookup(lookup)))) == expected


def test_each_control_plane_must_reach_the_kubelet():
    port = KubeletPort({"cp1": PortResult.CLOSED, "cp2": None, "cp3": PortResult.DROPPED}, chosen_by_route="10.0.2.15")
    findings = list(kubelet(port))
    assert said(findings) == "fail dropped, warn unreadable"
    assert findings[0].message.startswith("from cp3,")
    assert findings[0].fix.startswith("set ip, if the default route's 10.0.2.15")


def test_a_cni_file_that_sorts_first_fails_where_a_daemonset_writes_the_clusters():
    found, network = Leftovers(cni_configs=("05-old.conf",)), PodNetwork(cluster_files=("10-a.conf",), has_agent=True)
    assert said(leftovers(Needs(network_plugin="cni"), found, Membership(), network)) == "fail other_cni"


@pytest.mark.parametrize(
    ("units", "program", "exists", "expected"),
    [
        ({"kubelet": "/opt/bin/kubelet"}, "/usr/bin/kubelet", False, "fail unit_override"),
        ({"kubelet": "/opt/bin/kubelet"}, "/usr/bin/kubelet", True, "warn unit_override"),
        ({"kubelet": "/opt/bin/kubelet"}, "/opt/bin/kubelet", False, "warn unit_override"),
        ({}, "/usr/bin/kubelet", True, "pass"),
    ],
)
def test_a_drop_in_that_replaces_the_command_of_a_unit(units, program, exists, expected):
    found = Leftovers(overrides={"kubelet": Override("10-kubeadm.conf", program, exists)})
    assert said(leftovers(Needs(units=units), found, Membership(), PodNetwork())) == expected


@pytest.mark.parametrize(
    ("own", "found", "expected"),
    [
        ("containerd", Leftovers(), "fail no_cri"),
        ("", Leftovers(), ""),
        ("containerd", Leftovers(runs_cri_dockerd=True), ""),
    ],
)
def test_a_containerd_without_cri_matters_where_it_stays_and_is_used(own, found, expected):
    host = System(modules={"overlay": ModuleState.PRESENT}, containerd_disables_cri=True)
    assert said(own_runtime(Needs(own_runtime=own), host, found)) == expected


@pytest.mark.parametrize(
    ("needs", "snapshotter", "expected"),
    [
        (Needs(own_runtime="containerd"), "overlayfs", "fail module_disabled"),
        (Needs(own_runtime="containerd"), "zfs", ""),
        (Needs(own_runtime="containerd"), "", "warn module_disabled"),
        (Needs(own_runtime="crio"), "overlayfs", "warn module_disabled"),
        (Needs(sole_runtime="docker"), "overlayfs", "warn module_disabled"),
        (Needs(sole_runtime="containerd"), "overlayfs", ""),
    ],
)
def test_the_overlay_module_of_a_runtime_whose_files_kubespray_does_not_write(needs, snapshotter, expected):
    host = System(modules={"overlay": ModuleState.DISABLED}, containerd_snapshotter=snapshotter)
    assert said(own_runtime(needs, host, Leftovers())) == expected


def test_the_kubelet_needs_the_kernel_log():
    assert said(system(Needs(), System(has_kernel_log=False), HostFacts({}))) == "fail no_kmsg"

"""cluster.settings, cluster.capacity and the certificates of cluster.health, as tables."""

from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.pins import Pins
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import DaemonSet
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.ipam import CalicoPool, Ipam
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.nodes import Node
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.settings import LiveSettings, NodeRanges
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.state import ClusterState
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.facts import HostFacts
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import System
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.cluster.capacity import capacity
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.cluster.health import lasting
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.cluster.settings import kube_proxy, settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import Scope
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.configuration import NodeLabels
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Assumptions
from tests.lab.certificates import DAY, NOW, certificate

PODS, SERVICES = ("10.233.64.0/18",), ("10.233.0.0/18",)
CLUSTER = ClusterState(
    daemonsets=(DaemonSet("kube-system", "calico-node"), DaemonSet("kube-system", "cilium-envoy")),
    settings=LiveSettings(PODS, SERVICES, "cluster.local", cgroup_driver="systemd"),
    ipam=Ipam("kdd", calico_pools=(CalicoPool("default-pool", PODS[0], 26, vxlan_mode="Always"),)),
)
ASSUMED = Assumptions(
    "calico",
    PODS,
    SERVICES,
    "cluster.local",
    calico_datastore="kdd",
    calico_pool_name="default-pool",
    kubelet_cgroup_driver="systemd",
    runtime_cgroup_driver="systemd",
)
OLD_RUNTIME = Pins("1.34.3", runtime="containerd", runtime_version="1.7.27")


def judge_settings(assumed, cluster, pins, installed_driver):
    host = System(containerd_cgroup_driver=installed_driver)
    return settings(HostFacts({}), cluster.settings, cluster.ipam, cluster.daemonsets, pins, assumed, host)


def said(findings):
    return ", ".join(f"{each.status.value} {each.cause}".strip() for each in findings)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "pass"),
        ({"network_plugin": "cni"}, "pass"),
        ({"network_plugin": "cilium"}, "fail network_plugin"),
        ({"calico_datastore": "etcd"}, "fail calico_datastore"),
        ({"calico_pool": {"calico_pool_blocksize": "26", "calico_ipip_mode": "Never"}}, "pass"),
        (
            {"calico_pool": {"calico_pool_blocksize": "24", "calico_vxlan_mode": "Never"}},
            "fail calico_pool, fail calico_pool",
        ),
        ({"pod_subnets": ("10.244.0.0/16",)}, "warn pod_subnet"),
        ({"service_subnets": ("10.96.0.0/12",)}, "warn service_subnet"),
        ({"service_subnets": ("10.96.0.0/12",), "dns_from_service_subnet": True}, "fail service_subnet"),
        ({"service_subnets": ("10.233.0.0/19",), "dns_from_service_subnet": True}, "warn service_subnet"),
        ({"dns_domain": "other"}, "fail dns_domain"),
        ({"dns_domain": "other", "has_dns": False}, "warn dns_domain"),
        ({"runtime_cgroup_driver": "cgroupfs"}, "fail cgroup_driver"),
        ({"runtime_cgroup_driver": "cgroupfs", "kubelet_cgroup_driver": "cgroupfs"}, "pass"),
    ],
)
def test_settings(change, expected):
    assert said(judge_settings(replace(ASSUMED, **change), CLUSTER, OLD_RUNTIME, "")) == expected


def test_a_family_that_the_cluster_lacks_is_named_by_its_switch():
    dual = replace(ASSUMED, pod_subnets=(*PODS, "fd00:1::/112"), service_subnets=(*SERVICES, "fd00:2::/116"))
    (finding,) = judge_settings(dual, CLUSTER, OLD_RUNTIME, "")
    assert (finding.subject, "10.233" in finding.fix) == ("ipv6_stack", False)


@pytest.mark.parametrize(("version", "expected"), [("1.7.27", "fail cgroup_driver"), ("2.1.4", "skip no_kubespray")])
def test_a_plain_join_with_a_runtime_on_cgroupfs(version, expected):
    assert said(judge_settings(None, CLUSTER, replace(OLD_RUNTIME, runtime_version=version), "cgroupfs")) == expected


@pytest.mark.parametrize(
    ("ranges", "new", "ipam", "expected"),
    [
        ([("10.0.0.0/24",)], 3, Ipam(), "pass"),
        ([("10.0.0.0/24",)], 4, Ipam(), "fail no_range"),
        ([("10.0.0.0/23",), ()], 2, Ipam(), "fail no_range"),
        ([()] * 9, 0, Ipam(), "skip nothing_new"),
        ([()] * 9, 1, CLUSTER.ipam, "pass"),
        ([()] * 9, 1, replace(CLUSTER.ipam, calico_host_local=True), "fail no_range"),
        ([()] * 9, 1, Ipam("etcd"), "skip no_ranges"),
        ([()] * 9, 7, Ipam(cilium_ranges=(NodeRanges("10.8.0.0/20", 24),)), "pass"),
        ([()] * 9, 8, Ipam(cilium_ranges=(NodeRanges("10.8.0.0/20", 24),)), "fail no_range"),
    ],
)
def test_capacity(ranges, new, ipam, expected):
    nodes = tuple(Node("n", pod_ranges=each) for each in ranges)
    cluster = ClusterState(nodes=nodes, settings=LiveSettings(node_ranges=(NodeRanges("10.0.0.0/22", 24),)), ipam=ipam)
    assert said(capacity(nodes, cluster.settings, ipam, (), Scope("", tuple(map(str, range(new)))), {})) == expected


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        (30 * DAY, ""),
        (DAY, "warn certificate_expiring"),
        (600, "fail certificate_expiring"),
        (-60, "fail certificate_expired"),
    ],
)
def test_certificates(left, expected):
    assert said(lasting({"apiserver.crt": certificate(end=NOW + left)}, NOW, 1800)) == expected


def test_a_plain_join_to_a_cluster_that_kubespray_built():
    cluster = ClusterState(settings=LiveSettings(client_ca_file="/etc/kubernetes/ssl/ca.crt"))
    assert said(judge_settings(None, cluster, OLD_RUNTIME, "")) == "warn built_by_kubespray"


@pytest.mark.parametrize(
    ("given", "live", "expected"),
    [("crd", "kvstore", "fail cilium_identities"), ("kvstore", "crd", "warn cilium_identities"), ("crd", "", "pass")],
)
def test_where_cilium_keeps_identities(given, live, expected):
    cluster = replace(CLUSTER, ipam=Ipam(cilium_identities=live))
    assert said(judge_settings(replace(ASSUMED, cilium_identities=given), cluster, OLD_RUNTIME, "")) == expected


@pytest.mark.parametrize(("is_read", "expected"), [(True, "fail no_kube_proxy"), (False, "")])
def test_a_deleted_kube_proxy(is_read, expected):
    assert said(kube_proxy(LiveSettings(has_kube_proxy_config=False), is_read=is_read)) == expected


def test_a_full_cilium_pool_is_named_by_the_key_of_its_family():
    ipam = Ipam(cilium_ranges=(NodeRanges("fd00::/120", 120),))
    (finding,) = capacity([Node("old")], LiveSettings(), ipam, (), Scope("", ("new",)), {})
    assert "cluster-pool-ipv6-cidr" in finding.fix


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        *((each, "pass") for each in ("", "all()", 'zone == "a"', "has(zone) && !has(gpu)", "gpu != 'x'")),
        *(
            (each, "pass")
            for each in ("zone in {'b', 'a'}", "gpu not in {}", "has(gpu) && all() || zone ends with 'a'")
        ),
        *((each, "fail no_pool") for each in ("!all()", 'zone == "b"', "gpu contains ''", "!!has(gpu)")),
        ("has(gpu) && (all() || zone starts with 'a')", "fail no_pool"),
        *(
            (each, "unknown bad_selector")
            for each in ("zone = 'a'", "zone == a", "(all()", "all() all()", "zone", "(" * 999)
        ),
    ],
)
def test_a_calico_pool_must_select_the_node(selector, expected):
    ipam = Ipam("kdd", calico_pools=(CalicoPool("pool", PODS[0], 26, node_selector=selector),))
    assert (
        said(capacity((), LiveSettings(), ipam, (), Scope("", ("new",)), {"new": NodeLabels({"zone": "a"})}))
        == expected
    )


@pytest.mark.parametrize(
    ("general", "expected"),
    [
        (CalicoPool("full", "10.1.0.0/26", 26, claimed=1), "fail no_block"),
        (CalicoPool("elsewhere", "10.1.0.0/26", 26, node_selector="has(gpu)"), "warn no_pool, pass"),
        (CalicoPool("free", "10.1.0.0/26", 26), "pass"),
    ],
)
def test_a_pool_for_some_namespaces_does_not_stand_in_for_the_general_one(general, expected):
    pools = general, CalicoPool("prod", "10.2.0.0/16", 26, for_some_namespaces=True)
    ipam = Ipam("kdd", calico_pools=pools, calico_borrows=False)
    assert said(capacity((), LiveSettings(), ipam, (), Scope("", ("new",)), {"new": NodeLabels({})})) == expected


@pytest.mark.parametrize(
    ("six", "families", "expected"),
    [
        (CalicoPool("off", "fd00::/112", 122, for_pods=False), (4, 6), "pass, fail no_pool"),
        (CalicoPool("off", "fd00::/112", 122, for_pods=False), (), "pass"),
        (CalicoPool("elsewhere", "fd00::/112", 122, node_selector="has(gpu)"), (4,), "pass"),
        (CalicoPool("on", "fd00::/112", 122), (4, 6), "pass, pass"),
    ],
)
def test_a_pod_needs_a_calico_pool_of_each_family_that_it_asks_for(six, families, expected):
    ipam = Ipam("kdd", calico_pools=(CalicoPool("four", "10.1.0.0/24", 26), six), calico_families=families)
    assert said(capacity((), LiveSettings(), ipam, (), Scope("", ("new",)), {"new": NodeLabels({})})) == expected


def test_each_host_is_counted_against_the_pools_that_select_it():
    pools = tuple(CalicoPool(z, f"10.{n}.0.0/26", 26, node_selector=f"zone == '{z}'") for n, z in enumerate("ab"))
    labels = {"a1": {"zone": "a"}, "a2": {"zone": "a"}, "b1": {"zone": "b"}, "c1": {}}
    labels = {host: NodeLabels(own) for host, own in labels.items()}
    ipam = Ipam("kdd", calico_pools=pools, calico_borrows=False)
    findings = capacity((), LiveSettings(), ipam, (), Scope("", tuple(labels)), labels)
    assert (said(findings), findings[0].hosts) == ("fail no_pool, fail no_block, pass", ("c1",))
    in_a_cloud = {"c1": NodeLabels({}, may_get_more=True)}
    assert said(capacity((), LiveSettings(), ipam, (), Scope("", ("c1",)), in_a_cloud)) == "warn no_pool"

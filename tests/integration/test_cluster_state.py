"""The cluster's settings, pools and clock, read from a real API server."""

import json
import time
from urllib.parse import urlsplit

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.fingerprints import fingerprint
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.events import read_warnings
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.kubectl import through_kubectl
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.settings import NodeRanges
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.state import ClusterQuestion, read_cluster
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.clock import read_clock
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.model import Endpoint
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.cluster.capacity import capacity
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.certificates import certificates
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import Scope
from tests.lab import autoscalers
from tests.lab.loopback.definitions import installed

CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
GROUP = "crd.projectcalico.org"
CALICO = f"/apis/{GROUP}/v1"
KINDS = {"ippools": "IPPool", "blockaffinities": "BlockAffinity", "ipamconfigs": "IPAMConfig"}
NETWORKING = "networking:\n  dnsDomain: corp.local\n  podSubnet: 10.0.0.0/23,fd00::/56\n  serviceSubnet: 10.96.0.0/12\n"


@pytest.fixture(scope="module")
def read(cluster):
    with through_kubectl(str(cluster.bin / "kubectl"), str(cluster.admin_conf), 60) as api:
        yield lambda: read_cluster(api, ClusterQuestion(parts=("nodes", "readiness", "settings", "ipam")))


@pytest.fixture
def create(cluster):
    made = []

    def post(path, name, **body):
        cluster.api.request("POST", path, {"metadata": {"name": name}, **body})
        made.append(f"{path}/{name}")

    yield post
    for path in reversed(made):
        cluster.api.request("DELETE", path, None)


@pytest.fixture
def configure(cluster):
    path = f"{CONFIG_MAPS}/kubeadm-config"
    before = cluster.api.get(path)["data"]

    def put(data):
        cluster.api.request("PUT", path, {"metadata": {"name": "kubeadm-config"}, "data": data})

    yield lambda text: put({"ClusterConfiguration": text})
    put(before)


def room_for(cluster, new):
    return capacity(
        cluster.nodes, cluster.settings, cluster.ipam, cluster.daemonsets, Scope("", tuple(map(str, range(new)))), {}
    )


def test_what_kubeadm_wrote(read):
    state = read()
    assert (state.unread, state.readiness.failing, state.ipam.calico_datastore) == ({}, (), "")
    assert (state.settings.dns_domain, state.settings.cgroup_driver) == ("cluster.local", "systemd")


@pytest.mark.parametrize(
    "arguments",
    [
        '    node-cidr-mask-size-ipv4: "25"\n    kubelet-preferred-address-types: Hostname,InternalIP\n',
        (
            '  - name: node-cidr-mask-size-ipv4\n    value: "25"\n'
            "  - name: kubelet-preferred-address-types\n    value: Hostname\n"
        ),
    ],
    ids=["v1beta3", "v1beta4"],
)
def test_a_pod_subnet_that_is_used_up(read, create, configure, arguments):
    configure(f"controllerManager:\n  extraArgs:\n{arguments}{NETWORKING}")
    status = {"nodeInfo": {"machineID": "AB12"}}
    create("/api/v1/nodes", "full", spec={"podCIDRs": ["10.0.0.0/24", "fd00::/64"]}, status=status)
    state = read()
    assert state.settings.node_ranges == (NodeRanges("10.0.0.0/23", 25), NodeRanges("fd00::/56", 64))
    assert state.settings.kubelets_by_name
    assert [node.machine_id for node in state.nodes] == [fingerprint("ab12\n")]
    assert [[each.cause for each in room_for(state, new)] for new in (2, 3)] == [["", ""], ["no_range", ""]]


def test_calico_on_etcd(read, create):
    create(CONFIG_MAPS, "calico-config", data={"etcd_endpoints": "https://127.0.0.1:2379"})
    assert read().ipam.calico_datastore == "etcd"


def test_where_cilium_keeps_identities(read, create):
    create(CONFIG_MAPS, "cilium-config", data={"identity-allocation-mode": "kvstore"})
    assert read().ipam.cilium_identities == "kvstore"


def test_the_kubelets_thresholds_and_a_missing_kube_proxy_config(cluster, read):
    before = {name: cluster.api.get(f"{CONFIG_MAPS}/{name}") for name in ("kubelet-config", "kube-proxy")}
    assert (read().settings.merges_eviction, read().settings.has_kube_proxy_config) == (False, True)
    text = "evictionHard:\n  memory.available: 1Gi\nmergeDefaultEvictionSettings: true\n"
    try:
        cluster.api.request("PATCH", f"{CONFIG_MAPS}/kubelet-config", {"data": {"kubelet": text}})
        cluster.api.request("DELETE", f"{CONFIG_MAPS}/kube-proxy")
        seen = read().settings
    finally:
        cluster.api.request("PATCH", f"{CONFIG_MAPS}/kubelet-config", {"data": before["kubelet-config"]["data"]})
        cluster.api.request("POST", CONFIG_MAPS, {**before["kube-proxy"], "metadata": {"name": "kube-proxy"}})
    assert (seen.eviction, seen.merges_eviction, seen.has_kube_proxy_config) == (
        {"memory.available": "1Gi"},
        True,
        False,
    )


@pytest.fixture
def calico(cluster):
    def add(plural, name, **spec):
        body = {"apiVersion": f"{GROUP}/v1", "kind": KINDS[plural], "metadata": {"name": name}, "spec": spec}
        cluster.api.request("POST", f"{CALICO}/{plural}", body)

    definitions = [autoscalers.definition(GROUP, kind, "v1", plural) for plural, kind in KINDS.items()]
    with installed(cluster.api, *definitions):
        yield add


def test_calico_blocks(read, calico):
    def statuses(new):
        return [each.status.value for each in room_for(read(), new)]

    calico("ippools", "default-pool", cidr="10.1.0.0/25", blockSize=26)
    calico("ippools", "retired", cidr="10.2.0.0/16", disabled=True)
    calico("ippools", "by-name", cidr="10.3.0.0/16", assignmentMode="Manual", nodeSelector=" rack == '1' ")
    assert [pool.node_selector for pool in read().ipam.calico_pools] == ["rack == '1'", "", ""]
    calico("ippools", "prod", cidr="10.4.0.0/16", namespaceSelector="env == 'prod'")
    calico("blockaffinities", "w1", cidr="10.1.0.64/26", node="w1", state="confirmed", deleted="false")
    assert (statuses(1), statuses(2)) == (["pass"], ["warn"])
    calico("ipamconfigs", "default", strictAffinity=True)
    assert statuses(2) == ["fail"]


def test_calicos_cni_file_decides_which_pools_count(cluster, read, create, calico):
    def verdicts(**request):
        plugin = {"type": "calico", "mtu": "__CNI_MTU__", "ipam": {"type": "calico-ipam", **request}}
        text = json.dumps({"plugins": [plugin, {"type": "portmap"}]}).replace('"__CNI_MTU__"', "__CNI_MTU__")
        cluster.api.request("PATCH", f"{CONFIG_MAPS}/calico-config", {"data": {"cni_network_config": text}})
        return [each.cause or each.subject for each in room_for(read(), 1)]

    create(CONFIG_MAPS, "calico-config", data={"cni_network_config": "{"})
    calico("ippools", "four", cidr="10.1.0.0/24")
    assert (read().ipam.calico_families, verdicts(assign_ipv6="true")) == ((), ["10.1.0.0/24", "no_pool"])
    calico("ippools", "six", cidr="fd00::/112", assignmentMode="Manual")
    calico("ippools", "spare", cidr="10.2.0.0/24", nodeSelector="!all()")
    assert verdicts(assign_ipv6="true")[1] == "no_pool"
    assert verdicts(assign_ipv4="false", assign_ipv6="true", ipv6_pools=["six"]) == ["fd00::/112"]
    assert verdicts(assign_ipv4="false", assign_ipv6="true", ipv6_pools=["fd00::0000/112"]) == ["fd00::/112"]
    calico("ippools", "retired", cidr="10.3.0.0/24", disabled=True)
    assert verdicts(ipv4_pools=["four", "retired"]) == verdicts(ipv4_pools=["four", "absent"]) == ["no_pool"]
    assert verdicts(ipv4_pools=["10.2.0.0/24"]) == ["10.2.0.0/24"]
    assert not any(pool.node_selector for pool in read().ipam.calico_pools)


def test_a_wrong_clock(cluster, monkeypatch):
    monkeypatch.setattr(f"{read_clock.__module__}.time", type("Epoch", (), {"time": staticmethod(lambda: 0)}))
    server = urlsplit(cluster.server)
    seen = read_clock(Endpoint(server.hostname, server.port, ""), 60)
    (served,) = certificates(seen.certificate)
    assert seen.now < served.not_before < seen.now - seen.offset < served.not_after


def test_only_the_events_of_this_node_are_quoted(cluster, create):
    def warn(name, node, age):
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - age))
        about = {"kind": "Node", "name": node}
        create(
            "/api/v1/namespaces/default/events",
            name,
            involvedObject=about,
            type="Warning",
            reason="R",
            message=name,
            lastTimestamp=when,
        )

    warn("earlier", "reborn", 60)
    warn("gone", "deleted", 0)
    create("/api/v1/nodes", "reborn")
    warn("own", "reborn", 0)
    with through_kubectl(str(cluster.bin / "kubectl"), str(cluster.admin_conf), 60) as api:
        assert read_warnings(api, ["reborn", "deleted"]) == {"reborn": ("event R: own",)}

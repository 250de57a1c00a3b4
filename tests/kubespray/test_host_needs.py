"""What real kubespray releases need of a host, for distributions and plugins that the lab cannot run."""

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.vars.manager import VariableManager

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.settings import LiveSettings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.inventory import Inventory
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.playbook import fact_variables
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.assumptions import assumptions_for
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.checkout import find_kubespray
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.host_needs import needs_for
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.planner import Planner
from tests.lab.kubespray import export
from tests.lab.plans import write_yaml

UBUNTU = {"os_family": "Debian", "distribution": "Ubuntu", "distribution_major_version": "22"}
ROCKY = {"os_family": "RedHat", "distribution": "Rocky", "distribution_major_version": "9"}


@pytest.fixture(params=["v2.24.3", "v2.25.1", "v2.27.1", "v2.31.0"])
def release(request):
    return request.param


@pytest.fixture
def read(tmp_path, release):
    def for_host(facts, **settings):
        groups = {"k8s_cluster": {"children": {"kube_node": {"hosts": {"w1": settings}}}}}
        loader = DataLoader()
        hosts = InventoryManager(loader, [str(write_yaml(tmp_path / "hosts.yml", groups))])
        manager = VariableManager(loader, hosts)
        play = Play.load({"hosts": "all", "tasks": [{"debug": None}]}, variable_manager=manager, loader=loader)
        inventory = Inventory(play.get_tasks()[0][0], {"groups": hosts.get_groups_dict(), "ansible_play_batch": ["w1"]})
        kubespray = find_kubespray(str(export(release)))
        variables = Planner(inventory, kubespray).variables("w1")
        variables = variables.under(fact_variables(facts, variables.raw))
        return needs_for(variables, kubespray, inventory, LiveSettings(), ""), assumptions_for(variables, kubespray)

    return for_host


def test_ubuntu_with_the_defaults(read, release):
    needs, assumed = read(UBUNTU, kube_resolv_conf="/outranked")
    assert needs.dns.file == "/run/systemd/resolve/resolv.conf"
    assert {"ip_vs", "dummy", "vxlan"} <= {module.name for module in needs.system.modules}
    assert (needs.system.memory_mb, "Ubuntu" in needs.system.distributions) == (1024, True)
    assert {"conntrack", "socat", "apparmor", *(["ipvsadm"] if release != "v2.24.3" else [])} <= set(
        needs.packages.wanted
    )
    assert "container-selinux" not in needs.packages.wanted
    assert needs.packages.index_lifetime == (86400 if release == "v2.31.0" else 3600)
    assert needs.ignores("Port-10250") is (release in ("v2.24.3", "v2.25.1"))
    assert [port.number for port in needs.ports] == [10250, 10248, 6443, 10256, 10249, 53]
    assert (assumed.calico_datastore, assumed.calico_pool_name) == ("kdd", "default-pool")
    assert assumed.calico_pool["kube_pods_subnet"] == "10.233.64.0/18"


def test_rocky_with_cilium(read):
    needs, assumed = read(ROCKY, kube_network_plugin="cilium", kube_proxy_mode="iptables", enable_nodelocaldns=False)
    assert (needs.dns.file, [each.name for each in needs.system.modules], needs.system.kernels) == (
        "/etc/resolv.conf",
        ["br_netfilter"],
        {"cilium": "4.9.17"},
    )
    assert (needs.packages.manager.value, needs.packages.release) == ("dnf", "9")
    assert "container-selinux" in needs.packages.wanted
    assert (assumed.calico_pool, assumed.dns_from_service_subnet) == ({}, True)


@pytest.mark.parametrize(("release", "loads"), [("v2.31.0", True), ("master", False)])
def test_without_kube_proxy_only_older_releases_load_its_modules(read, loads):
    needs, _assumed = read(UBUNTU, kube_proxy_remove=True, kube_proxy_mode="ipvs")
    assert ("ip_vs" in {module.name for module in needs.system.modules}) == loads


@pytest.mark.parametrize("release", ["master"])
@pytest.mark.parametrize("is_removed", [False, True])
def test_without_kube_proxy_its_mode_asks_for_no_kernel(read, is_removed):
    needs, _assumed = read(UBUNTU, kube_proxy_remove=is_removed, kube_proxy_mode="nftables")
    assert ("nftables" in needs.system.kernels) is not is_removed


@pytest.mark.parametrize("release", ["v2.31.0"])
def test_a_join_without_its_preflight_phase_ignores_every_error(read):
    assert not read(UBUNTU)[0].ignores("SystemVerification")
    assert read(UBUNTU, kubeadm_join_phases_skip=["preflight"])[0].ignores("SystemVerification")


@pytest.mark.parametrize(("release", "mode"), [("v2.24.3", "kvstore"), ("v2.31.0", "crd")])
def test_where_cilium_keeps_identities_by_default(read, mode):
    assert read(UBUNTU, kube_network_plugin="cilium")[1].cilium_identities == mode


def test_nameservers_serve_the_packages_only_where_those_come_later(read, release):
    dns = read(UBUNTU, nameservers=["10.0.0.2"])[0].dns
    assert (dns.gets_servers, dns.gets_servers_for_packages) == (True, release != "v2.31.0")


def test_only_later_releases_can_ignore_a_sysctl_that_the_kernel_lacks(read, release):
    needs, _assumed = read(UBUNTU, additional_sysctl=[{"name": "a.b", "value": 1}], sysctl_ignore_unknown_keys=True)
    assert (needs.system.sysctls, needs.system.ignores_unknown_sysctls) == (("a.b",), release == "v2.31.0")


def test_additional_sysctl_may_be_a_list_of_lists(read):
    needs, _assumed = read(UBUNTU, additional_sysctl=[[{"name": "a.b", "value": 1}], {"name": "c.d", "value": 1}])
    assert needs.system.sysctls == ("a.b", "c.d")

"""The checks of the inventory and of kubespray, against the files of each release. No playbook is run."""

from dataclasses import replace

import pytest
from ansible import context
from ansible.utils.context_objects import CLIArgs

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.listing import read_listing
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tree import Tree
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.model import Join
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.change import ReadsKubeProxy
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.plan import Labels
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.tags import LeftOut
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.checkout import Kubespray
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.model import ArtifactPlan
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Needs
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.model import Rendered
from tests.lab.kubespray import export
from tests.lab.rehearsal.systems import facts_of_system
from tests.lab.set_ups import SetUp, cached_facts

RELEASES = [
    *("v2.24.3", "v2.25.1", "v2.26.0", "v2.26.1", "v2.27.0", "v2.27.1"),
    *("v2.28.1", "v2.29.1", "v2.30.0", "v2.31.0", "master"),
]
FLANNEL = {"kube_network_plugin": "flannel"}


def between(first, last):
    return RELEASES[RELEASES.index(first) : RELEASES.index(last) + 1]


def become(set_up, system, system_id="", **facts):
    set_up.facts = facts_of_system(system) | {"architecture": "x86_64", "system": "Linux", "default_ipv6": {}} | facts
    set_up.os_release = set_up.facts.pop("os_release")
    own = set_up.os_release.partition("\n")[0].removeprefix("ID=").strip('"')
    set_up.os_release = set_up.os_release.replace(own, system_id or own, 1)
    # Kubespray makes this with a filter of community.general, which only its own environment has.
    set_up.command_line = {"os_release_dict": {"ID": system_id or own}}


@pytest.fixture
def set_up(tmp_path, release):
    made = SetUp(tmp_path, export(release))
    made.host_variables["cp2"] = {"ip": "10.0.0.2"}
    become(made, "debian12")
    for folder in ("etc/systemd", "lib/systemd", "run/systemd/units", "usr/local/bin", "var/lib"):
        (tmp_path / "host" / folder).mkdir(parents=True)
    (tmp_path / "host/etc/resolv.conf").touch()
    made.listing = read_listing(Tree(tmp_path / "host"))
    return made


@pytest.mark.parametrize(
    ("release", "variables", "command_line", "struck"),
    [
        ("a1cf8291a", {}, {}, True),
        ("a1cf8291a", {"kubeadm_images": {}}, {}, True),
        ("a1cf8291a", {}, {"kubeadm_images": {}}, False),
        ("a1cf8291a", {"skip_kubeadm_images": True}, {}, False),
        ("08a7010e8", {}, {}, False),
    ],
)
def test_the_download_defect(set_up, variables, command_line, struck):
    set_up.variables, set_up.command_line = variables, command_line
    assert set_up.problems("kubespray.defect") == ({("fail", "kubeadm_images_raw")} if struck else set())
    assert ("08a7010e8" in set_up.findings[0].fix) is struck


@pytest.mark.parametrize("release", ["a1cf8291a"])
def test_a_control_plane_among_the_workers_hides_the_download_defect(set_up):
    set_up.limit = ()
    assert set_up.problems("kubespray.defect") == {("fail", "kubeadm_images_raw")}
    set_up.groups["kube_node"].append("cp1")
    assert set_up.problems("kubespray.defect") == set()


@pytest.mark.parametrize("release", RELEASES)
class TestEachRelease:
    def test_stock_settings_raise_nothing(self, set_up):
        assert set_up.problems("inventory") == set()
        assert [each.status.value for each in set_up.findings if each.check == "inventory.facts"] == ["pass"]
        assert set_up.problems("kubespray.defect") == set()

    def test_a_setting_that_kubespray_refuses(self, set_up):
        set_up.variables = {"kube_proxy_mode": "userspace"}
        assert set_up.problems("inventory.settings") == {("fail", "refused")}

    def test_the_stock_kubelet_and_runtime_will_do(self, set_up):
        for check in ("host.kubelet", "host.runtime"):
            set_up.problems(check)
            assert [each.status.value for each in set_up.findings] == ["pass"], set_up.findings

    def test_a_dropped_flag_and_too_much_reserved(self, set_up):
        set_up.variables = {
            "kubelet_custom_flags": ["--network-plugin=cni"],
            "kube_reserved": True,
            "kube_memory_reserved": "8Gi",
        }
        assert {cause for _status, cause in set_up.problems("host.kubelet")} == {"unknown_flag", "over_reserved"}

    def test_a_runtime_configuration_that_is_no_toml(self, set_up):
        set_up.variables = {"containerd_extra_args": "[grpc]"}
        assert set_up.problems("host.runtime") == {("fail", "malformed")}

    def test_an_address_that_does_not_answer_a_ping(self, set_up):
        set_up.variables, set_up.state = {"access_ip": "192.0.2.7"}, replace(set_up.state, ping=False)
        assert set_up.problems("inventory.address") == {("fail", "no_ping")}
        set_up.variables["ping_access_ip"] = False
        assert set_up.problems("inventory.address") == set()

    def test_an_ip6_that_is_not_on_the_host(self, set_up):
        set_up.variables = {"enable_dual_stack_networks": True, "ip6": "fd00::9"}
        assert set_up.problems("inventory.address") == {("fail", "not_on_host")}

    @pytest.mark.parametrize(
        ("role", "variables"),
        [
            ("calico", {"ipip": False}),
            ("node-label", {"node_labels": ["team=a"]}),
            ("cilium", {"kube_network_plugin": "cilium", "cilium_version": "1.9.0"}),
            ("docker", {"container_manager": "docker", "docker_version": "99.0", "resolvconf_mode": "none"}),
        ],
    )
    def test_what_only_a_later_role_refuses(self, set_up, role, variables):
        def stops(given):
            set_up.command_line |= given
            set_up.problems("kubespray.rehearsal")
            return {
                each.subject for each in set_up.findings if each.status.value == "fail" and each.cause != "not_boolean"
            }

        stock = stops({})
        assert any(role in place for place in stops(variables) - stock)

    def test_who_loses_the_proxy_of_dnf_conf(self, set_up, release):
        features = Kubespray(set_up.kubespray, "", "").features
        systems = ("centos", "fedora", "openEuler", "rhel", "rocky", "almalinux", "ol", "kylin", "amzn", "other", "")
        expected = {"centos", "fedora", "openEuler"} | (set() if release in between("v2.25.1", "v2.26.0") else {"rhel"})
        expected |= {"rocky", "almalinux"} if release not in between("v2.25.1", "v2.28.1") else set()
        expected |= {"ol", "kylin"} if release == "v2.24.3" else set()
        assert set(filter(features.sets_dnf_proxy, systems)) == expected

    def test_taints_that_are_no_list(self, set_up, release):
        set_up.variables = {"node_taints": "gpu=true:NoSchedule"}
        expected = ("warn", "ignored") if release in between("v2.31.0", "master") else ("fail", "bad_value")
        assert set_up.problems("inventory.settings") == {expected}

    def test_no_proxy(self, set_up, release):
        set_up.variables = {"http_proxy": "http://proxy.example"}
        struck = {"v2.26.0": {("fail", "fallback_ips")}, "v2.30.0": {("fail", "no_proxy_split")}}
        assert set_up.problems("kubespray.defect") == struck.get(release, set())

    def test_containerd_1(self, set_up, release):
        set_up.variables = {"containerd_version": "1.7.28"}
        struck = release in between("v2.30.0", "master")
        assert set_up.problems("kubespray.defect") == ({("fail", "containerd_engine")} if struck else set())

    def test_etcd_client_certificates(self, set_up, release):
        set_up.variables, set_up.groups["etcd"], set_up.limit = FLANNEL, ["cp1", "cp2", "old"], ("new", "cp2")
        struck = release in between("v2.24.3", "v2.27.1")
        assert set_up.problems("kubespray.defect") == ({("fail", "etcd_client_certs")} if struck else set())

    def test_etcd_run_by_kubeadm(self, set_up):
        set_up.variables = FLANNEL | {"etcd_deployment_type": "kubeadm"}
        assert set_up.problems("kubespray.defect") == {("fail", "etcd_certificate_key")}

    def test_control_planes_without_ip(self, set_up, release):
        set_up.host_variables = {}
        assert set_up.problems("kubespray.defect") == ({("fail", "fallback_ips")} if release == "v2.26.0" else set())

    def test_a_kube_proxy_that_was_pointed_elsewhere(self, set_up):
        set_up.kube_proxy = "https://10.0.0.100:8443"
        assert set_up.problems("inventory.mixed_change") == {("warn", "kube_proxy_server")}
        balancer = {"address": "10.0.0.100", "port": 8443}
        set_up.variables = {"loadbalancer_apiserver": balancer, "apiserver_loadbalancer_domain_name": "10.0.0.100"}
        assert set_up.problems("inventory.mixed_change") == set()

    def test_an_empty_cache(self, set_up, release):
        set_up.cache = {}
        gathers_by_itself = release in between("v2.24.3", "v2.26.1")
        assert set_up.problems("inventory.facts") == (set() if gathers_by_itself else {("fail", "not_cached")})

    def test_a_dead_worker(self, set_up, release):
        del set_up.cache["old"], set_up.addresses["old"]
        assert set_up.problems("inventory.facts") == (set() if release == "v2.26.0" else {("fail", "dead_host")})

    def test_a_stale_first_control_plane(self, set_up):
        set_up.cache["cp1"] = cached_facts("cp1", "10.9.9.9")
        assert set_up.problems("inventory.facts") == {("fail", "stale")}

    def test_what_its_assertions_refuse(self, set_up, release):
        set_up.groups |= {"kube_node": ["New"], "etcd": ["cp1", "cp2"]}
        set_up.limit, set_up.declares_cluster = ("New",), False
        must_be_declared = {("fail", "not_in_k8s_cluster")} if release in between("v2.24.3", "v2.26.1") else set()
        expected = {("fail", "bad_host_name"), ("fail", "even_etcd")} | must_be_declared
        assert set_up.problems("inventory.groups") == expected


@pytest.mark.parametrize("release", ["v2.27.1"])
@pytest.mark.parametrize(
    ("variables", "limit", "expected"),
    [
        (FLANNEL, ("new",), set()),
        ({"calico_datastore": "kdd"}, (), set()),
        ({"calico_datastore": "etcd"}, (), {("fail", "etcd_client_certs")}),
        (FLANNEL | {"etcd_deployment_type": "kubeadm"}, ("new", "cp1"), set()),
        (
            FLANNEL | {"etcd_deployment_type": "kubeadm", "kubeadm_certificate_key": "0"},
            ("new",),
            {("warn", "etcd_certs_not_uploaded")},
        ),
    ],
)
def test_the_ways_round_the_etcd_defects(set_up, variables, limit, expected):
    set_up.variables, set_up.groups["etcd"], set_up.limit = variables, ["cp1", "cp2", "old"], limit
    assert set_up.problems("kubespray.defect") == expected


@pytest.mark.parametrize("release", ["v2.31.0"])
@pytest.mark.parametrize(("own", "struck"), [({}, True), ({"kubelet_secure_addresses": "10.0.0.0/8"}, False)])
def test_a_hardened_kubelet_reads_every_host(set_up, own, struck):
    set_up.variables = {"kubelet_systemd_hardening": True, **own}
    del set_up.cache["old"]["main_ips"]
    assert set_up.problems("inventory.facts") == ({("fail", "not_cached")} if struck else set())


@pytest.mark.parametrize("release", ["v2.24.3"])
def test_an_old_release_refuses_the_project_s_ansible(set_up):
    assert {("fail", "ansible_version"), ("fail", "missing_collection")} <= set_up.problems("kubespray.toolchain")


@pytest.mark.parametrize("release", ["v2.24.3", "v2.31.0"])
class TestOldestAndNewest:
    def test_flatcar_cannot_take_files_from_the_cache(self, set_up):
        become(set_up, "flatcar")
        set_up.variables = {"download_force_cache": True, "ignore_assert_errors": True}
        assert ("fail", "refused") in set_up.problems("inventory.settings")

    def test_the_gpu_switch_is_read_with_bool(self, set_up):
        set_up.variables = {"nvidia_accelerator_enabled": "false", "nvidia_gpu_nodes": ["new"]}
        assert set_up.problems("inventory.settings") == set()
        assert "nvidia.com/gpu" not in set_up.input_of_new(Labels)

    def test_a_subscription_may_bring_repositories(self, set_up):
        become(set_up, "rockylinux9", distribution="RedHat", system_id="rhel")
        set_up.variables = {"rh_subscription_org_id": "1", "rh_subscription_activation_key": "k"}
        set_up.problems("kubespray.rehearsal")
        assert "redhat_subscription" in set_up.input_of_new(Rendered).early_repositories

    @pytest.mark.parametrize(
        ("system_id", "variables", "is_set"),
        [("rocky", {}, True), ("rocky", {"skip_http_proxy_on_os_packages": True}, False), ("other", {}, False)],
    )
    def test_the_proxy_of_dnf_goes_by_the_hosts_own_id(self, set_up, system_id, variables, is_set):
        become(set_up, "rockylinux9", system_id=system_id)
        set_up.variables = variables
        set_up.problems("inventory.groups")
        assert set_up.input_of_new(Needs).packages.sets_proxy is is_set

    def test_what_the_plan_says_of_the_join(self, set_up, release):
        set_up.variables = dict.fromkeys(
            ("kubeadm_use_file_discovery", "download_run_once", "download_localhost"), True
        )
        set_up.problems("inventory.groups")
        assert set_up.input_of_new(Join).file_discovery is (release != "v2.24.3")
        assert set_up.input_of_new(ReadsKubeProxy) is True
        assert any("calico/node" in each for each in set_up.input_of_new(ArtifactPlan).copied_images)

    @pytest.mark.parametrize(
        ("tags", "skipped", "is_left_out"),
        [(("node-label",), (), True), (("download",), (), False), (("all",), ("download",), False)],
    )
    def test_no_image_is_needed_without_downloads_and_a_join(self, set_up, monkeypatch, tags, skipped, is_left_out):
        monkeypatch.setattr(context, "CLIARGS", CLIArgs({"tags": tags, "skip_tags": skipped}))
        set_up.problems("kubespray.rehearsal")
        assert set_up.input_of_new(LeftOut).images is is_left_out

from dataclasses import replace

import pytest

PROXY = {"https_proxy": "http://proxy.example"}


def fails(*causes):
    return {("fail", cause) for cause in causes}


@pytest.mark.parametrize("limit", [("new",), ("new", "old"), ()])
@pytest.mark.parametrize("plain", [False, True])
def test_a_healthy_set_up_raises_nothing(set_up, limit, plain):
    set_up.limit, set_up.kubespray = limit, None if plain else set_up.kubespray
    assert set_up.problems() == set()
    assert len({each.check for each in set_up.findings}) == 9


@pytest.mark.parametrize(("group", "cause"), [("kube_control_plane", "new_control_plane"), ("etcd", "new_etcd")])
def test_scale_yml_adds_only_workers(set_up, group, cause):
    set_up.groups[group].append("new")
    assert set_up.problems("inventory.operation") == fails(cause)
    assert "cluster.yml" in set_up.findings[0].fix


@pytest.mark.parametrize(("limit", "expected"), [((), True), (("cp3",), True), (("new",), False)])
def test_a_clean_host_among_the_control_planes(set_up, limit, expected):
    set_up.groups["kube_control_plane"].append("cp3")
    set_up.limit = limit
    assert set_up.problems("inventory.operation") == (fails("new_control_plane") if expected else set())


def test_a_worker_cannot_be_promoted(set_up):
    set_up.groups["kube_control_plane"].append("old")
    set_up.limit = ("old",)
    assert set_up.problems("inventory.operation") == fails("new_control_plane")


def test_a_host_that_only_runs_etcd_is_not_new(set_up):
    set_up.groups["etcd"], set_up.addresses["store"], set_up.limit = ["store"], "10.0.0.50", ()
    assert set_up.problems() == set()


@pytest.mark.parametrize(
    ("variables", "runtime", "expected"),
    [
        ({"kube_version": "1.34.2"}, "containerd://2.2.3", fails("kube_version")),
        ({"kube_version": "v1.34.3"}, "containerd://2.2.3-1~ds1", set()),
        ({}, "containerd://2.1.0", fails("runtime_version")),
        ({"deploy_container_engine": False}, "containerd://2.1.0", set()),
        ({"container_manager": "crio"}, "containerd://2.2.3", fails("runtime_version")),
        ({"container_manager": "crio"}, "cri-o://1.34.2", set()),
        ({"container_manager": "docker", "docker_version": "28.3"}, "docker://28.3.1", set()),
        ({"container_manager": "docker", "docker_version": "latest"}, "docker://28.3.1", set()),
        (PROXY, "containerd://2.2.3", fails("no_proxy")),
        (PROXY | {"no_proxy_exclude_workers": True}, "containerd://2.2.3", set()),
        (PROXY | {"no_proxy": "localhost"}, "containerd://2.2.3", set()),
    ],
)
def test_what_would_also_change_on_a_joined_node(set_up, variables, runtime, expected):
    set_up.variables, set_up.nodes["old"] = variables, replace(set_up.nodes["old"], runtime=runtime)
    assert set_up.problems("inventory.mixed_change") == set()
    set_up.limit = ()
    assert set_up.problems("inventory.mixed_change") == expected
    # It must stop every host: with drop_hosts, kubespray would still run on the joined one.
    assert all(each.hosts == () for each in set_up.findings)


def test_a_second_run_behind_a_proxy_changes_no_no_proxy(set_up):
    set_up.variables, set_up.limit = PROXY, ("old",)
    assert set_up.problems("inventory.mixed_change") == set()


@pytest.mark.parametrize(
    ("name", "variables", "expected"),
    [
        ("worker-6.example", {}, set()),
        ("Worker6", {}, fails("bad_host_name")),
        ("Worker6", {"ignore_assert_errors": True}, set()),
        ("worker_6", {"ignore_assert_errors": True}, fails("bad_node_name")),
        ("worker6", {"kube_override_hostname": "worker_6"}, fails("bad_node_name")),
        (f"{'w' * 56}.example", {}, fails("bad_node_name")),
    ],
)
def test_names(set_up, name, variables, expected):
    set_up.groups["kube_node"], set_up.limit, set_up.variables = [name], (name,), variables
    set_up.addresses[name] = "10.0.0.9"
    assert set_up.problems("inventory.groups") == expected


@pytest.mark.parametrize(
    ("etcd", "variables", "expected"),
    [
        ([], {}, fails("empty_group")),
        ([], {"etcd_deployment_type": "kubeadm"}, set()),
        (["cp1", "cp2"], {}, fails("even_etcd")),
        (["cp1", "cp2"], {"ignore_assert_errors": True}, set()),
    ],
)
def test_the_etcd_group(set_up, etcd, variables, expected):
    set_up.groups["etcd"], set_up.variables = etcd, variables
    assert set_up.problems("inventory.groups") == expected


def test_kube_master_is_not_translated_outside_the_limit(set_up):
    set_up.groups["kube-master"] = set_up.groups.pop("kube_control_plane")
    assert set_up.problems("inventory.groups") == fails("old_group_name")


@pytest.mark.parametrize(("declares_cluster", "expected"), [(True, set()), (False, fails("not_in_k8s_cluster"))])
def test_kube_node_under_its_old_name(set_up, declares_cluster, expected):
    set_up.groups["kube-node"], set_up.declares_cluster = set_up.groups.pop("kube_node"), declares_cluster
    assert set_up.problems("inventory.groups") == expected


@pytest.mark.parametrize(
    ("live", "variables", "expected"),
    [
        ("10.0.0.9", {"ip": "10.0.0.9", "access_ip": "192.0.2.9"}, set()),
        ("10.0.0.9", {"ip": "192.0.2.9"}, fails("not_on_host")),
        ("10.0.0.3", {}, fails("taken")),
        ("10.0.0.3", {"ip": "10.0.0.3"}, fails("taken")),
        ("", {}, fails("no_address")),
    ],
)
def test_addresses(set_up, live, variables, expected):
    set_up.addresses["new"], set_up.host_variables["new"] = live, variables
    assert set_up.problems("inventory.address") == expected


def test_new_hosts_behind_one_nat_address(set_up):
    set_up.groups["kube_node"].append("twin")
    set_up.addresses["twin"], set_up.limit = set_up.addresses["new"], ("new", "twin")
    assert set_up.problems("inventory.address") == fails("duplicate")
    assert [each.hosts for each in set_up.findings] == [("new",), ("twin",)]


def test_the_address_of_a_silent_host_is_not_passed(set_up):
    del set_up.addresses["new"]
    assert set_up.problems("inventory.address") == {("unknown", "blocked")}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (
            {"node_labels": {"node-role.kubernetes.io/a": "", "b": '""', "c": True}, "node_taints": ["a:NoExecute"]},
            None,
        ),
        ({"node_labels": {"team": "a b"}}, ("fail", "bad_value")),
        ({"node_labels": {"Upper.Case/a": "b"}}, ("fail", "bad_value")),
        ({"node_labels": {"a": "x" * 64}}, ("fail", "bad_value")),
        ({"node_taints": ["gpu=true"]}, ("fail", "bad_value")),
        ({"node_taints": ["gpu=true:Noschedule"]}, ("fail", "bad_value")),
        ({"node_taints": "gpu=true:NoSchedule"}, ("warn", "ignored")),
        ({"deploy_container_engine": "false"}, ("warn", "text_for_switch")),
    ],
)
def test_values_that_kubespray_does_not_check(set_up, variables, expected):
    set_up.variables = variables
    assert set_up.problems("inventory.settings") == ({expected} if expected else set())


@pytest.mark.parametrize(
    ("variables", "expected"),
    [({"ip6": "FD00:0::9"}, set()), ({"ip6": "fd00::8"}, {("fail", "not_on_host")}), ({}, {("fail", "no_address")})],
)
def test_the_second_family_is_judged_too(set_up, variables, expected):
    set_up.variables, set_up.facts = {"ipv6_stack": True, **variables}, {"all_ipv6_addresses": ["fd00::9"]}
    assert set_up.problems("inventory.address") == expected


def test_a_control_plane_outside_the_limit_has_the_paths_of_k8s_cluster(set_up):
    set_up.declares_cluster, set_up.group_variables = False, {"k8s_cluster": {"bin_dir": "/opt/own"}}
    planner = set_up.start().planner
    assert (planner.as_member("cp1").bin_dir, planner.variables("cp1").bin_dir) == ("/opt/own", "/usr/local/bin")

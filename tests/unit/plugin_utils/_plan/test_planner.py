import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, Login
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Puller
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.model import Endpoint
from tests.lab.plans import write_yaml

RUNTIME_FILES = ["containerd", "runc", "crictl"]
FILES = ["kubelet", "kubeadm", "cni", *RUNTIME_FILES]
BALANCER = {"loadbalancer_apiserver": {"address": "10.0.0.100", "port": 8443}}
CP1, CP2 = Endpoint("10.0.0.1", 6443, "the address of cp1"), Endpoint("10.0.0.2", 6443, "the address of cp2")


def own(plan):
    return plan.fetches[0].artifacts


def names(items):
    return [item.name for item in items]


def failures(plan):
    return [finding for finding in plan.findings if finding.status is Status.FAIL]


@pytest.mark.parametrize(
    ("settings", "files", "pre_pulled", "late"),
    [
        ({}, FILES, ["pod_infra", "nginx"], ["kube-proxy"]),
        ({"kube_proxy_remove": True, **BALANCER}, FILES, ["pod_infra"], []),
        ({"skip_downloads": True}, RUNTIME_FILES, [], ["pod_infra", "nginx", "kube-proxy"]),
        ({"skip_downloads": True, "deploy_container_engine": False}, [], [], ["pod_infra", "nginx", "kube-proxy"]),
        (
            {"download_container": False, "kube_network_plugin": "flannel"},
            FILES,
            [],
            ["pod_infra", "nginx", "kube-proxy"],
        ),
        (
            {"container_manager": "crio"},
            ["kubelet", "kubeadm", "cni", "crictl", "crio"],
            [],
            ["pod_infra", "nginx", "kube-proxy"],
        ),
    ],
)
def test_what_a_worker_fetches(plans, settings, files, pre_pulled, late):
    artifacts = own(plans(settings)["w1"])
    assert names(artifacts.files) == files
    assert [image.name for image in artifacts.images if image.puller is Puller.CLIENT] == pre_pulled
    assert [image.name for image in artifacts.images if image.puller is Puller.DAEMON] == late


@pytest.mark.parametrize(
    "url",
    [
        "http://{{ inventory_hostname }}",
        "http://{{ ansible_facts['hostname'][:2] }}",
        "http://{{ ansible_facts.get('hostname')[:2] }}",
        "http://{{ ansible_hostname[:2] }}",
        "http://{{ hostvars[inventory_hostname].site }}",
        "http://{{ lookup('vars', 'si' ~ 'te') }}",
        "http://{{ lookup('vars', prefix + 'te') }}",
        "http://{{ query('vars', ['si', 'te'] | join) | first }}",
    ],
)
def test_hosts_do_not_share_what_differs_between_them(plans, url):
    planned = plans({"dl_k8s_io_url": url, "prefix": "si"}, workers={"w1": {"site": "w1"}, "w2": {"site": "w2"}})
    assert [own(plan).files[0].url[:10] for plan in planned.values()] == ["http://w1/", "http://w2/"]


def test_equal_hosts_share_their_artifacts_and_keep_their_names(plans):
    first, second, arm = plans(workers={"w1": None, "W2": None, "arm1": {"kube_override_hostname": "x"}}).values()
    assert own(first) is own(second)
    assert [(plan.node_name, plan.fetches[0].by) for plan in (second, arm)] == [("w2", "W2"), ("x", "arm1")]
    assert own(arm).files[0].url.endswith("/arm64/kubelet")


def test_a_version_is_pinned_even_where_it_equals_the_default(plans):
    planned = plans(workers={"w1": None, "w2": {"kube_version": "1.34.3"}})
    assert [plan.pins.kube_version_pinned for plan in planned.values()] == [False, True]


def test_a_leading_v_is_one_failure_and_its_addresses_are_not_probed(plans):
    plan = plans({"kube_version": "v1.34.3"})["w1"]
    (failure,) = failures(plan)
    assert (failure.cause, failure.fix, plan.pins.kube_version) == ("leading_v", "set kube_version: 1.34.3", "1.34.3")
    blocked = [finding for finding in plan.findings if finding.status is Status.UNKNOWN]
    assert {finding.root for finding in blocked} == {failure.root}
    assert [finding.subject for finding in blocked] == ["kubelet", "kubeadm", "pod_infra", "kube-proxy"]
    assert names((*own(plan).files, *own(plan).images)) == ["cni", *RUNTIME_FILES, "nginx"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"kube_version": "1.34.9"}, [("unknown_version", "kube_version")]),
        ({"kube_version": "1.34"}, [("unknown_version", "kube_version")]),
        ({"kube_version": 1.30}, [("float", "kube_version")]),
        ({"kube_version": ""}, [("unknown_version", "kube_version")]),
        ({"kube_version": None}, [("unknown_version", "kube_version")]),
        ({"kube_version": ["1.34.3"]}, [("unresolved", "kube_version")]),
        ({"kube_version": "{{ nope }}"}, [("unresolved", "kube_version")]),
        ({"kube_version": "{{ kube_version }}"}, [("unresolved", "kube_version")]),
        ({"kube_version_min_required": "1.35.0"}, [("too_old", "kube_version")]),
        ({"image_arch": "riscv64"}, [("unknown_architecture", "image_arch")]),
        ({"kubelet_binary_checksum": "ab" * 32}, [("bad_checksum", "kubelet_binary_checksum")]),
        ({"kubelet_binary_checksum": "sha256:https://files.example/SHA256SUMS"}, []),
        ({"kube_version": "1.33.7", "runc_version": "9.9.9", "runc_binary_checksum": "sha256:" + "ab" * 32}, []),
        ({"flannel_version": "v0.27.3"}, []),
        ({"flannel_version": "v0.27.3", "kube_network_plugin": "flannel"}, [("leading_v", "flannel_version")]),
        ({"kube_image_repo": "{{ nope }}"}, [("unresolved", "kube_image_repo")]),
        (
            {"helm_version": "9.9.9", "runc_version": "v1.4.1"},
            [("leading_v", "runc_version"), ("unknown_version", "helm_version")],
        ),
    ],
)
def test_each_bad_pin_is_reported_once(plans, settings, expected):
    assert [(finding.cause, finding.subject) for finding in failures(plans(settings)["w1"])] == expected


def test_a_file_with_an_unknown_checksum_is_still_planned(plans):
    kubelet = own(plans({"kube_version": "1.34.9"})["w1"]).files[0]
    assert (kubelet.url, kubelet.checksum) == ("https://files.example/release/v1.34.9/bin/linux/amd64/kubelet", "")


@pytest.mark.parametrize("broken", ["{{ nope }}", "{{ 1 | nope }}", "{{ {}['hunter2'] }}", "{{ 'hunter2' + 1 }}", "{{"])
def test_a_broken_template_is_not_quoted(plans, broken):
    plan = plans({"github_url": f"https://hunter2@files.example/{broken}"})["w1"]
    assert [finding.subject for finding in failures(plan)] == ["github_url"]
    assert "hunter2" not in repr(plan.findings)


def test_the_generated_no_proxy_covers_hosts_outside_the_limit(plans):
    settings = {"https_proxy": "http://proxy:3128", "https_proxy_cert_file": "/ca.pem", "additional_no_proxy": "a,b"}
    artifacts = own(plans(settings, workers={"old": None, "w1": None}, limit=["w1"])["w1"])
    entries = artifacts.file_environment.no_proxy.split(",")
    assert {"10.0.0.1", "10.0.0.2", "10.0.0.9", "10.0.1.1", "w1-os", "old.cluster.local", "a", "svc"} <= set(entries)
    assert artifacts.file_environment.ssl_cert_file == "/ca.pem"
    assert artifacts.runtime.environment == Environment("", "http://proxy:3128", ",".join(entries))


def test_a_given_no_proxy_is_kept(plans):
    artifacts = own(plans({"http_proxy": "http://proxy", "no_proxy": "mine"})["w1"])
    assert artifacts.file_environment == Environment("http://proxy", "", "mine")


def test_registry_logins(plans):
    logins = [{"registry": "a:5000", "username": "me", "password": 1234}, {"registry": "b", "auth": "bWU6cDp3"}]
    runtime = own(plans({"containerd_registry_auth": logins})["w1"]).runtime
    assert runtime.logins == {"a:5000": Login("me", "1234"), "b": Login("me", "p:w")}


def test_a_mirrors_key_counts_only_if_kubesprays_template_reads_it(plans, checkout):
    (checkout / "roles/container-engine/containerd/templates/hosts.toml.j2").write_text(
        "{{ mirror.host }} {{ mirror.capabilities }} {# item.server mirror.ca #}"
    )
    mirror = {"host": "https://near", "capabilities": ["pull"], "ca": "/ca.pem"}
    settings = {"containerd_registries_mirrors": [{"prefix": "hub", "server": "https://far", "mirrors": [mirror]}]}
    (registry,) = own(plans(settings)["w1"]).runtime.registries
    assert (registry.server.address, registry.mirrors[0].ca) == ("https://hub", ())


def test_crio_registries(plans):
    registries = [{"prefix": "docker.io", "location": "hub", "mirrors": [{"location": "near", "insecure": "true"}]}]
    (registry,) = own(plans({"container_manager": "crio", "crio_registries": registries})["w1"]).runtime.registries
    assert (registry.prefix, registry.server.address) == ("docker.io", "hub")
    assert [(mirror.address, mirror.skip_verify) for mirror in registry.mirrors] == [("near", True)]


LB = Endpoint("10.0.0.100", 8443, "loadbalancer_apiserver")


@pytest.mark.parametrize(
    ("settings", "discovery", "proxied", "kubelet"),
    [
        ({}, CP1, (CP1, CP2), None),
        ({"loadbalancer_apiserver_localhost": False}, CP1, (), CP1),
        (BALANCER, LB, (), LB),
        ({"kubeadm_config_api_fqdn": "api", **BALANCER}, Endpoint("api", 8443, "kubeadm_config_api_fqdn"), (), LB),
        ({"kubeadm_config_api_fqdn": "api"}, Endpoint("api", 6443, "kubeadm_config_api_fqdn"), (), None),
        ({"remove_anonymous_access": True}, None, (CP1, CP2), None),
    ],
)
def test_join_addresses(plans, settings, discovery, proxied, kubelet):
    join = plans(settings)["w1"].join
    assert (join.discovery, join.proxied, join.kubelet) == (discovery, proxied, kubelet)


@pytest.mark.parametrize(
    ("cp1", "answered", "expected"),
    [
        ({"ip": "10.0.0.1", "access_ip": "192.0.2.1"}, [], "192.0.2.1"),
        ({"ip": "{{ ansible_default_ipv4.address }}"}, ["cp1"], "10.0.1.2"),
        ({"ip": "{{ ansible_default_ipv4.address }}", "kube_override_hostname": "old"}, [], "10.0.0.9"),
        ({"ip": "10.0.0.1", "ip6": "fd00::1", "ipv4_stack": False}, [], "fd00::1"),
    ],
)
def test_the_first_control_planes_address(plans, cp1, answered, expected):
    plan = plans({"loadbalancer_apiserver_localhost": False}, control_planes={"cp1": cp1}, answered=answered)["w1"]
    assert plan.join.discovery.host == plan.join.kubelet.host == expected


def test_an_unknown_discovery_address_does_not_pass(plans):
    plan = plans(control_planes={"gone": None, "cp2": None})["w1"]
    assert plan.join.discovery is None
    assert [(one.check, one.subject) for one in plan.findings if one.status.blocks] == [("network.api", "gone")]


@pytest.mark.parametrize(("writes_hosts_file", "address"), [(True, "10.0.0.100"), (False, "")])
def test_the_balancers_name_needs_no_dns_where_kubespray_writes_it(plans, checkout, writes_hosts_file, address):
    switch = {"populate_loadbalancer_apiserver_to_hosts_file": True}
    write_yaml(checkout / "roles/kubernetes/preinstall/defaults/main.yml", switch if writes_hosts_file else {})
    discovery = plans({**BALANCER, **switch, "apiserver_loadbalancer_domain_name": "lb.local"})["w1"].join.discovery
    assert (discovery.host, discovery.address) == ("lb.local", address)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"container_manager": "podman"}, "expected containerd, crio or docker"),
        ({"kube_apiserver_port": "https"}, "expected a port number"),
        ({"loadbalancer_apiserver": "10.0.0.100"}, "is not a mapping"),
        ({"loadbalancer_apiserver": "10.0.0.100", "http_proxy": "http://proxy"}, "is not a mapping"),
        ({"containerd_registries_mirrors": "x"}, "is not a list of mappings"),
        ({"containerd_registries_mirrors": [{"prefix": "x"}]}, "lacks the key 'mirrors'"),
        ({"containerd_registries_mirrors": [{"prefix": "x", "mirrors": ["y"]}]}, "registry settings"),
        ({"scaleguard_files": ["/etc/passwd"]}, "expected an http or https URL"),
    ],
)
def test_unusable_settings_are_one_clear_error(plans, settings, message):
    with pytest.raises(InputError, match=message):
        plans(settings)


@pytest.mark.parametrize(
    ("typed", "images"),
    [("[]", []), ("['a:1', 'b:2']", ["a:1", "b:2"]), ("[fd00::1]:5000/a:1", ["[fd00::1]:5000/a:1"])],
)
def test_a_list_of_images_as_people_type_it(plans, typed, images):
    plan = plans({"scaleguard_images": typed}, plain=True)["w1"]
    assert [image.reference for image in own(plan).images] == images


def test_extra_artifacts_can_use_kubesprays_variables(plans):
    settings = {"scaleguard_files": [{"url": "{{ github_url }}/{{ image_arch }}"}], "scaleguard_images": "a:1, b:2"}
    artifacts = own(plans(settings, workers={"arm1": None})["arm1"])
    assert artifacts.files[-1].url == "https://releases.example/arm64"
    assert [image.reference for image in artifacts.images[-2:]] == ["a:1", "b:2"]


def test_plain_kubeadm(plans):
    settings = {"kube_version": "v1.34.3", "scaleguard_files": "http://m/{{ ansible_system }}"}
    plan = plans(settings, plain=True)["w1"]
    assert (plan.pins.kube_version, plan.pins.installs_kubernetes) == ("1.34.3", False)
    assert ([file.url for file in own(plan).files], own(plan).runtime) == (["http://m/Linux"], None)
    assert plan.findings == []


def test_plain_kubeadm_rejects_a_float(plans):
    plan = plans({"kube_version": 1.30}, plain=True)["w1"]
    assert ([finding.cause for finding in failures(plan)], plan.pins.kube_version) == (["float"], "")

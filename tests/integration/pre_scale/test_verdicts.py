"""What an operator sees of a healthy and of a broken scale-out."""

from datetime import timedelta
from xml.etree import ElementTree as ET

import pytest

from tests.lab.loopback.process import reserved_port

FIRST_TABLE = {
    *("artifact.file", "artifact.checksum", "artifact.image", "artifact.cache"),
    *("token.format", "token.secret", "token.lifetime", "token.signature", "token.login", "token.rights"),
    *("token.signer", "network.api", "network.discovery"),
    *("version.pin", "version.skew", "version.drift", "version.installed", "version.platform"),
}


@pytest.mark.parametrize("transport", ["kubectl", "client"])
def test_a_healthy_scale_out_passes_and_changes_nothing(site, cluster, transport):
    site.variables["kubeadm_token"] = cluster.create_token()
    if transport == "client":
        site.variables["scaleguard_kubeconfig"] = str(cluster.admin_conf)
        site.control_planes["cp1"]["ansible_python_interpreter"] = "/never/used"
    before = cluster.snapshot()

    run, report = site.pre_scale("--limit", "worker6,worker7", "-e", "scaleguard_verify_checksums=true")

    assert (run.exit_code, report.verdict, report.problems) == (0, "pass", set()), run.output
    assert "pre_scale: PASS for 2 hosts (kubespray 0.1.0, cluster 1.34.3)" in run.stdout.splitlines()
    assert "changed=1" not in run.stdout
    assert cluster.snapshot() == before
    assert {finding["check"] for finding in report.findings} >= FIRST_TABLE
    assert report.statuses("token.login") == {"pass"}
    assert report.document["cluster"]["via"] == {"kubectl": "cp1", "client": "scaleguard_kubeconfig"}[transport]
    files = {finding["subject"]: finding["hosts"] for finding in report.of("artifact.file", "pass")}
    assert files == {
        name: ["worker6", "worker7"] for name in ("kubelet", "kubeadm", "cni", "containerd", "runc", "crictl")
    }
    streamed = [each.path for each in site.mirror.requests if "Range" not in each.headers]
    assert len(streamed) == len(set(streamed)) == len(files)


def test_one_run_names_every_fault_with_its_fix_and_check_mode_agrees(site, cluster):
    site.lose_file("kubelet")
    site.lose_image("kube-proxy")
    site.variables["scaleguard_images"] = ["{{ kube_image_repo }}/pause:{{ '3.10' if ansible_system else '' }}"]
    site.variables["kubeadm_token"] = cluster.expired_token()
    site.workers["worker7"]["kube_version"] = "1.35.1"
    site.workers["worker8"] = {"kube_version": "v1.34.3"}

    run, report = site.pre_scale()

    assert run.exit_code == 2
    assert report.problems == {
        ("artifact.file", "fail", "not_found"),
        ("artifact.image", "fail", "not_found"),
        ("token.secret", "fail", "not_found"),
        ("version.skew", "fail", "newer"),
        ("version.pin", "fail", "leading_v"),
    }
    assert [finding["hosts"] for finding in report.of("version.skew", "fail")] == [["worker7"]]
    assert report.statuses("token.login") == {"unknown"}
    lines = run.stdout.splitlines()
    for finding in (each for each in report.findings if each["status"] == "fail"):
        assert any(finding["message"] in line for line in lines)
        assert f"      fix: {finding['fix']}" in lines
    assert ET.parse(site.directory / "reports/pre_scale.xml").getroot().get("failures") != "0"
    assert (site.directory / "reports/pre_scale.md").read_text().startswith("# pre_scale: FAIL for 3 hosts")
    assert site.pre_scale("--check")[1].findings == report.findings


def test_a_dead_mirror_and_a_closed_api_port_are_one_entry_each(site):
    with reserved_port() as closed:
        site.variables |= dict.fromkeys(("dl_k8s_io_url", "github_url"), f"http://127.0.0.1:{closed}")
        site.variables["kube_apiserver_port"] = closed
        run, report = site.pre_scale()

    assert report.problems == {("artifact.file", "fail", "refused"), ("network.api", "fail", "refused")}
    assert len(report.of("artifact.file", "fail")) == 6
    assert sorted(line for line in run.stdout.splitlines() if line.startswith(("FAIL", "UNKNOWN"))) == [
        "FAIL  artifact.file   worker6, worker7",
        "FAIL  network.api     worker6, worker7",
    ]
    assert "\n      so not checked: network.discovery" in run.stdout


def test_without_a_limit_the_new_hosts_are_those_with_no_node(site, cluster):
    site.workers["worker7"]["kube_override_hostname"] = "Node-Seven"
    cluster.register_node("node-seven")
    try:
        run, report = site.pre_scale()
    finally:
        cluster.delete_node("node-seven")

    assert (run.exit_code, list(report.hosts)) == (0, ["worker6"]), run.output
    assert report.problems == {("inventory.scope", "warn", "includes_joined")}


def test_plain_kubeadm_takes_its_artifacts_from_the_two_lists(site, cluster):
    del site.variables["scaleguard_kubespray_dir"]
    site.variables["kubeadm_token"] = cluster.create_token(ttl=timedelta(minutes=28))
    files = f"scaleguard_files={site.mirror.put('there.deb')},{site.mirror.url}/gone.deb"

    run, report = site.pre_scale(
        "--limit=worker6", "-e", files, "-e", "scaleguard_token_min_lifetime=90", skip=["version.installed"]
    )

    assert report.document["kubespray"] is None
    assert report.problems == {("artifact.file", "fail", "not_found")}, run.output
    assert {each["subject"]: each["status"] for each in report.of("artifact.file")} == {
        "there.deb": "pass",
        "gone.deb": "fail",
    }
    assert report.statuses("token.login") == report.statuses("version.skew") == {"pass"}


def test_daemonsets_count_only_where_they_will_land(site, cluster):
    def daemonset(namespace, name, **pod):
        template = {"containers": [{"name": "c", "image": f"{site.registry.address}/{name}:1"}], **pod}
        labels = {"app": name}
        spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": template}}
        return {
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "metadata": {"namespace": namespace, "name": name},
            "spec": spec,
        }

    agents = [
        daemonset("kube-system", "gpu-agent", nodeSelector={"gpu": "yes"}),
        daemonset("kube-system", "private", imagePullSecrets=[{"name": "login"}], tolerations=[{"operator": "Exists"}]),
        daemonset("default", "logs"),
    ]
    site.workers["worker6"]["node_labels"] = {"gpu": "yes"}
    site.workers["worker6"]["node_taints"] = ["readiness.k8s.io/net=pending:NoSchedule"]  # it only delays a pod
    site.workers["worker7"]["node_taints"] = ["dedicated=db:NoSchedule"]
    cluster.apply(agents)
    try:
        report = site.pre_scale()[1]
    finally:
        for each in agents:
            cluster.kubectl("delete", "daemonset", "--namespace", *each["metadata"].values())

    missing = {
        each["subject"]: (each["status"], each["hosts"]) for each in report.of("artifact.image") if each["cause"]
    }
    assert missing == {
        "gpu-agent": ("fail", ["worker6"]),
        "private": ("warn", ["worker6", "worker7"]),
        "logs": ("warn", ["worker6"]),
    }


def test_a_delegate_is_asked_once_for_all_hosts(site):
    site.variables |= {"download_run_once": True, "download_cache_dir": str(site.directory / "cache")}
    site.lose_file("runc")

    report = site.pre_scale("--limit=worker6,worker7")[1]

    (lost,) = report.of("artifact.file", "fail")
    assert lost["hosts"] == ["worker6", "worker7"]
    assert lost["message"].endswith("(tried from cp1)")
    assert len([each for each in site.mirror.requests if each.path.endswith("kubelet")]) == 1
    assert "fail" in report.statuses("artifact.cache")


def test_a_corrupt_file_counts_against_each_host_that_would_fetch_it(site):
    site.variables["scaleguard_verify_checksums"] = True
    site.workers["worker6"]["local_release_dir"] = str(site.mirror.root / "has-it")
    site.workers["worker8"] = {}
    for architecture in ("amd64", "arm64"):
        site.mirror.put(f"has-it/runc-1.4.1-{architecture}", b"runc\n")
        site.mirror.put(f"runc/v1.4.1/runc-linux-{architecture}", b"corrupt")

    report = site.pre_scale()[1]

    assert report.problems == {("artifact.checksum", "fail", "mismatch")}
    assert report.hosts == {"worker6": "pass", "worker7": "fail", "worker8": "fail"}


def test_a_host_without_python_and_a_null_token_are_still_judged(site, without_python):
    site.workers["worker6"] = {**without_python, "kube_version": "v1.35.1", "kubeadm_token": None}

    report = site.pre_scale("--limit=worker6")[1]

    assert report.problems == {
        ("host.access", "warn", "no_python"),
        ("version.pin", "fail", "leading_v"),
        ("version.skew", "fail", "newer"),
        ("token.format", "fail", "malformed"),
    }
    assert report.statuses("artifact.file") == {"skip"}


def test_cluster_dns_without_a_ready_pod_warns(site, cluster):
    pods = "/api/v1/namespaces/kube-system/pods"
    spec = {"containers": [{"name": "coredns", "image": "coredns"}]}
    cluster.api.request(
        "POST", pods, {"metadata": {"name": "coredns", "labels": {"k8s-app": "kube-dns"}}, "spec": spec}
    )
    try:
        run, report = site.pre_scale("--limit=worker6")
    finally:
        cluster.api.request("DELETE", f"{pods}/coredns?gracePeriodSeconds=0")
    assert (run.exit_code, report.problems) == (0, {("cluster.health", "warn", "dns_down")}), run.output

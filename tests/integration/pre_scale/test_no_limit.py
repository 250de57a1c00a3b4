# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A run on the whole inventory, where the cluster tells which hosts are new."""


def test_each_new_host_is_judged_by_its_own_token_and_architecture_and_no_old_host_counts(site, cluster):
    del site.variables["scaleguard_kubespray_dir"]
    token = cluster.create_token()
    mistyped = f"{token.partition('.')[0]}.{'0' * 16}"
    site.workers = {"worker6": {"kubeadm_token": token}, "worker7": {"kubeadm_token": mistyped}, "old": {}}
    architectures = {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64", "arm64"]}
    required = {"nodeSelectorTerms": [{"matchExpressions": [architectures]}]}
    pod = {
        "containers": [{"name": "c", "image": f"{site.registry.address}/agent:1"}],
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
    }
    labels = {"app": "agent"}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    daemonsets = "/apis/apps/v1/namespaces/kube-system/daemonsets"
    cluster.api.request("POST", daemonsets, {"metadata": {"name": "agent"}, "spec": spec})
    cluster.register_node("old")
    try:
        run, report = site.pre_scale("-e", "scaleguard_canary_token=1 scaleguard_images=[]", skip=["version.installed"])
    finally:
        cluster.delete_node("old")
        cluster.api.request("DELETE", f"{daemonsets}/agent")

    assert report.problems == {("artifact.image", "fail", "not_found"), ("token.secret", "fail", "mismatch")}
    assert [each["hosts"] for each in report.of("token.secret", "fail")] == [["worker7"]]
    assert [each["hosts"] for each in report.of("artifact.image", "fail")] == [["worker6", "worker7"]]
    assert "Nothing was changed." in run.stdout


def test_a_fleet_costs_no_task_for_each_host_and_is_left_alone_if_the_nodes_are_unknown(site):
    site.workers = {f"worker{number}": {} for number in range(30)}
    site.control_planes["cp1"]["kube_config_dir"] = "/nowhere"

    run, report = site.pre_scale()

    assert report.problems == {("cluster.health", "fail", "no_admin_conf")}
    assert (report.hosts, site.mirror.requests) == ({}, [])
    assert "[worker1]" not in run.stdout


def test_no_task_keeps_groups_where_no_play_follows(site):
    run, report = site.pre_scale()
    assert (report.verdict, "item=k8s_cluster" in run.stdout) == ("pass", False), run.output

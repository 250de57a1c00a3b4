"""The playbook remove_node, around a stand-in that runs the real kubectl drain."""

import pytest

from tests.lab import autoscalers
from tests.lab.loopback.definitions import install
from tests.lab.loopback.etcd import names_at, three_members
from tests.lab.loopback.pod_runner import NEVER_READY
from tests.lab.process import wait_until
from tests.lab.reports import Report
from tests.lab.workloads import budget, controller, deployment, pod, pod_spec

ROOT = ("remove.access", "warn", "become")
IN_INVENTORY = ("remove.gone", "warn", "in_inventory")


def has_node(site, name):
    return site.cluster.api.answers(f"/api/v1/nodes/{name}")


def test_the_node_goes_its_workloads_come_back_and_one_report_tells_all(site):
    web = deployment("web", pod_spec(), 2), budget("web", "web", maxUnavailable=2)
    volumes = [{"name": "data", "hostPath": {"path": "/srv/{{ 6 * 7 }}"}}]
    writing = pod_spec(volumes=volumes, container={"volumeMounts": [{"name": "data", "mountPath": "/data"}]})
    site.deploy(*web, controller("StatefulSet", "db", pod_spec()), pod("bare", writing), on="w3")

    run, report = site.remove_node("w3")

    assert (run.exit_code, has_node(site, "w3")) == (0, False), run.output
    lost = ("no_controller", "host_path")
    assert report.document["stage"] == "remove_node"
    assert report.problems - {ROOT} == {IN_INVENTORY, *(("remove.data", "warn", each) for each in lost)}
    assert "/srv/{{ 6 * 7 }}" in report.of("remove.data")[1]["message"]
    assert "2 workloads Ready again" in report.of("remove.gone", "pass")[0]["message"]
    assert Report.read(site.directory / "reports/pre_remove.json").verdict == "warn"


def test_a_gate_that_blocks_leaves_the_node_as_it_was(site):
    site.deploy(deployment("web", pod_spec()), budget("web", "web", minAvailable=1), on="w3")

    run, report = site.remove_node("w3", "-e", "skip_confirmation=false")

    assert run.exit_code == 2
    assert report.problems - {ROOT} == {("remove.drain", "fail", "budget"), ("remove.scope", "fail", "no_confirmation")}
    assert "unschedulable" not in site.cluster.api.get("/api/v1/nodes/w3")["spec"]

    # The real drain agrees, and the report of the run that it ends does not pass.
    run, report = site.remove_node("w3", "-e", "scaleguard_warn_only=remove.drain drain_timeout=1s")
    assert (run.exit_code, "disruption budget" in run.stdout, has_node(site, "w3")) == (2, True, True)
    assert ("run.completed", "unknown", "not_ended") in report.problems


@pytest.mark.parametrize("arguments", [("--skip-tags", "always"), ("-e", "scaleguard_kubespray_dir=/nowhere")])
def test_a_run_that_is_refused_before_any_play_replaces_the_last_report(site, arguments):
    reports = site.directory / "reports"
    reports.mkdir()
    (reports / "remove_node.json").write_text('{"verdict": "pass"}')

    run, report = site.remove_node("w3", "-e", f"scaleguard_report_dir={reports}", *arguments)

    assert (report.verdict, "PLAY [" in run.stdout, has_node(site, "w3")) == ("fail", False, True), run.output


def test_check_mode_removes_nothing(site):
    run, report = site.remove_node("w3", "--check")
    assert (run.exit_code, has_node(site, "w3"), report.of("remove.gone")) == (0, True, []), run.output


def test_what_remains_and_what_does_not_come_back(site):
    definition = autoscalers.definition("crd.projectcalico.org", "BlockAffinity", "v1", "blockaffinities")
    install(site.cluster.api, definition)
    block = {"apiVersion": "crd.projectcalico.org/v1", "kind": "BlockAffinity", "metadata": {"name": "w3"}}
    attachment = {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "a"}}
    site.deploy(
        deployment("web", pod_spec()),
        {**block, "spec": {"node": "w3", "cidr": "10.233.64.0/26"}},
        {**attachment, "spec": {"attacher": "disk.test", "nodeName": "w3", "source": {"persistentVolumeName": "pv1"}}},
        on="w3",
    )
    for name in ("w1", "w2"):
        site.cluster.api.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": {NEVER_READY: "yes"}}})

    run, report = site.remove_node("w3", "-e", "scaleguard_ready_timeout=1")

    failed = {(each["cause"], each["subject"]) for each in report.of("remove.gone", "fail")}
    assert failed == {
        ("workload_not_ready", f"{site.namespace}/web"),
        ("address_block_remains", "10.233.64.0/26"),
        ("attachment_remains", "pv1"),
    }, run.output
    assert run.exit_code == 2


def test_a_dead_node_whose_pods_kubernetes_has_evicted_already(site):
    site.cluster.api.request("PATCH", "/api/v1/nodes/w3", {"metadata": {"labels": {"pool": "db"}}})
    owner = {"apiVersion": "operator.test/v1", "kind": "Set", "name": "broker", "uid": "1", "controller": True}
    in_pool = pod_spec(nodeSelector={"pool": "db"})
    broker = pod("broker-0", in_pool, ownerReferences=[owner])
    site.deploy(deployment("stuck", in_pool), deployment("moved", pod_spec()), broker, on="w3")
    site.lose_kubelet("w3")
    site.cluster.kubectl("cordon", "w3")
    site.cluster.kubectl("delete", "pods", "--all", "--wait=false", "-n", site.namespace)
    wait_until(lambda: (len(site.pods()), len(site.pods("spec.nodeName="))) == (5, 1), "the replacements")
    dead = "reset_nodes=false allow_ungraceful_removal=true drain_grace_period=0"

    run, report = site.remove_node(
        "w3", "-e", f"{dead} scaleguard_warn_only=remove.capacity scaleguard_ready_timeout=1"
    )

    def named(check):
        own = (each for each in report.of(check) if each["cause"] in ("no_node", "workload_not_ready"))
        return {each["subject"].partition("/")[2] for each in own}

    assert (run.exit_code, named("remove.capacity"), named("remove.gone")) == (2, *[{"stuck", "broker"}] * 2), (
        run.output
    )


def test_drop_hosts_removes_only_the_host_that_passed(site):
    site.deploy(deployment("web", pod_spec()), budget("web", "web", minAvailable=1), on="w3")

    run, report = site.remove_node("w2,w3", "-e", "scaleguard_on_failure=drop_hosts")

    assert (run.exit_code, has_node(site, "w2"), has_node(site, "w3")) == (2, False, True), run.output
    assert report.hosts == {"w2": "warn", "w3": "fail"}


def test_a_control_plane_goes_only_while_etcd_keeps_its_quorum(site):
    with three_members(site.directory) as members:
        hosts = dict(zip(("cp1", "cp2", "cp3"), members.values(), strict=True))
        site.groups["kube_control_plane"] = site.groups["etcd"] = list(hosts)
        site.hosts |= {host: {"ip": each.address, "etcd_peer_url": each.peer_url} for host, each in hosts.items()}
        site.variables["stand_in_etcd_url"] = hosts["cp1"].client_url
        for host in hosts:
            site.cluster.register_node(host)
        site.hosts["cp2"]["drain_timeout"] = 600
        run, report = site.remove_node("cp2,cp3", "-e", "scaleguard_on_failure=drop_hosts")
        assert (run.exit_code, "drop_hosts cannot leave one out" in run.stdout) == (2, True), run.output
        assert (has_node(site, "cp3"), len(names_at(hosts["cp1"]))) == (True, 3)

        del site.hosts["cp2"]["drain_timeout"]
        hosts["cp2"].server.stop()

        run, report = site.remove_node("cp3", "-e", "scaleguard_probe_timeout=4")
        assert report.problems - {ROOT} == {("remove.quorum", "fail", "quorum_lost")}, run.output

        run, report = site.remove_node("cp2", "-e", "scaleguard_probe_timeout=4")
        assert report.problems - {ROOT} == {IN_INVENTORY, ("remove.quorum", "warn", "even_members")}, run.output
        assert names_at(hosts["cp1"]) == ["etcd1", "etcd3"]
        assert len(report.of("remove.gone", "pass")) == 2


def test_without_node_kubespray_never_starts(site):
    run = site.run("scaleguard.kube.remove_node", "-e", "scaleguard_warn_only=* skip_confirmation=true")
    assert (run.exit_code, "See that the hosts answer" in run.stdout) == (2, False), run.output

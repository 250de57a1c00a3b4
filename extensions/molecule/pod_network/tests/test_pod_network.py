# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Nodes that are Ready, in quarantine, and mostly unfit for pods. A workload waits for each."""

import json

import pytest

from tests.lab.hosts import mirror
from tests.lab.hosts.broken_networks import FAULTS, PATH_MTU, TAINT
from tests.lab.process import wait_until
from tests.lab.reports import Report

HEALTHY = "net-no-ping"
BROKEN = [name for name in FAULTS if name != HEALTHY]
LABEL = "scaleguard.kube/smoke"


def workload(kind, name, node):
    container = {"name": "app", "image": mirror.BUSYBOX_IMAGE, "command": ["sleep", "3600"]}
    spec = {
        "containers": [container],
        "nodeSelector": {"kubernetes.io/hostname": node},
        "terminationGracePeriodSeconds": 0,
    }
    labels = {"app": name, "scenario": "pod-network"}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    }


@pytest.fixture(scope="module")
def workloads(lab):
    items = [*(workload("Deployment", name, name) for name in FAULTS), workload("DaemonSet", "net-agent", HEALTHY)]
    lab.kubectl("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    yield
    lab.kubectl("delete", "deployments,daemonsets", "--selector=scenario=pod-network")


def play(lab, home, stage, limit, *arguments, **options):
    variables = {"scaleguard_probe_timeout": "20s", "scaleguard_report_dir": str(home)}
    inventory = lab.write_inventory(home / "inventory", [lab.host(name) for name in FAULTS], variables)
    return lab.playbook(
        "-i", inventory, "-b", f"scaleguard.kube.{stage}", "--limit", limit, *arguments, home=home, **options
    )


@pytest.fixture(scope="module")
def run(lab, workloads, tmp_path_factory):
    """No image is named."""
    home = tmp_path_factory.mktemp("pod_network")
    result = play(lab, home, "post_scale", "net-*", "-e", "scaleguard_quarantine=true")
    print(result.output)
    return result, Report.read(home / "post_scale.json")


def of(report, check, name):
    return [each for each in report.of(check) if name in each["hosts"]]


def tainted(lab, name):
    return TAINT["key"] in lab.kubectl("get", "node", name, "--output=jsonpath={.spec.taints}").stdout


def node_of(lab, app):
    return lab.kubectl("get", "pods", f"--selector=app={app}", "--output=jsonpath={..nodeName}").stdout


def left_behind(lab):
    return lab.kubectl("get", "pods,jobs,services", f"--selector={LABEL}", "--output=name").stdout.split()


@pytest.mark.parametrize(
    ("name", "cause", "words"),
    [
        ("net-port", "unreachable", ("in either direction", "allow UDP 4789 (vxlan.lab)")),
        ("net-inward", "one_way", ("packets are lost from cp", "allow UDP 4789 (vxlan.lab) from cp")),
        ("net-forward", "one_way", ("cannot connect from cp", "FORWARD")),
        ("net-mtu", "mtu", ("packets of 1450 bytes are lost", f"set the pod MTU to {PATH_MTU - 50}")),
        ("net-dns", "dns", ("get no answer from cluster DNS", "port 53")),
        ("net-cni", "other_cni", ("10.88.0.", "/etc/cni/net.d")),
    ],
)
def test_each_fault_is_named_once(run, name, cause, words):
    result, report = run
    (finding,) = of(report, "node.network", name)
    assert (finding["status"], finding["cause"]) == ("fail", cause)
    assert [
        each for each in words if each not in finding["message"] + finding["fix"] or each not in result.stdout
    ] == []
    others = [each for each in report.findings if name in each["hosts"] and each["status"] == "fail"]
    assert {each["root"] for each in others} == {finding["root"]}


def test_a_node_that_drops_ping_passes_and_gets_its_workloads(run, lab):
    _result, report = run
    assert report.hosts[HEALTHY] == "pass"
    assert [each["status"] for check in ("network", "quarantine") for each in of(report, f"node.{check}", HEALTHY)] == [
        "pass"
    ] * 2
    assert "default/net-agent" in {each["subject"] for each in of(report, "node.agents", HEALTHY)}
    lab.kubectl("wait", f"deployment/{HEALTHY}", "--for=condition=Available")
    assert (tainted(lab, HEALTHY), node_of(lab, HEALTHY)) == (False, HEALTHY)


@pytest.mark.parametrize("name", BROKEN)
def test_no_workload_was_ever_bound_to_a_broken_node(run, lab, name):
    """A pod stays bound, and nothing here deletes one."""
    (finding,) = of(run[1], "node.quarantine", name)
    assert (tainted(lab, name), node_of(lab, name)) == (True, "")
    assert f"kubectl taint node {name} {TAINT['key']}-" in finding["fix"]


def test_nothing_is_left_behind_after_a_failure(run, lab):
    assert (run[0].exit_code, left_behind(lab)) == (2, [])


def test_before_the_join_the_tunnel_is_tried_between_the_hosts(lab, tmp_path):
    names = (HEALTHY, "net-port", "net-inward", "net-mtu")
    others = "artifact.*,cluster.*,host.[b-z]*,inventory.*,token.*,version.*,network.[a-n]*"
    play(lab, tmp_path, "pre_scale", ",".join(names), "-e", f"scaleguard_skip={others}")
    report = Report.read(tmp_path / "pre_scale.json")
    found = {name: of(report, "network.overlay", name)[0] for name in names}
    assert [each["cause"] for each in found.values()] == ["", "dropped", "dropped", "path_mtu"]
    assert found[HEALTHY]["status"] == "pass"
    assert "UDP 4789 is dropped from cp1 to the host" in found["net-inward"]["message"]
    assert f"the largest that arrived had {PATH_MTU}" in found["net-mtu"]["message"]


def test_after_ctrl_c_nothing_is_left_and_a_later_run_lifts_the_taint_for_good(run, lab, tmp_path):
    host, arguments = lab.host("net-port"), ("post_scale", "net-port", "-e", "scaleguard_quarantine=true")

    def calling():
        wait_until(lambda: any("-call-" in each for each in left_behind(lab)), "the calling pods", interval=0.5)

    assert play(lab, tmp_path, *arguments, ctrl_c_after=calling).exit_code == 99
    wait_until(lambda: not left_behind(lab), "the test pods to go", timeout=15)
    assert tainted(lab, host.name)

    host.unblock()
    result = play(lab, tmp_path, *arguments)
    assert (result.exit_code, tainted(lab, host.name)) == (0, False), result.output
    renewed = ("--namespace=kube-node-lease", "get", "lease", host.name, "--output=jsonpath={.spec.renewTime}")
    host.run("systemctl restart kubelet")
    before = lab.kubectl(*renewed).stdout
    wait_until(lambda: lab.kubectl(*renewed).stdout != before, "the kubelet", interval=0.5)
    lab.kubectl("wait", f"deployment/{host.name}", "--for=condition=Available")
    assert not tainted(lab, host.name)

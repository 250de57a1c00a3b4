"""One run of post_scale over ten hosts that really joined, or tried to."""

import json
import re

import pytest

from tests.lab.hosts import mirror
from tests.lab.hosts.broken_joins import FAULTS

testinfra_hosts = ["ansible://post-stopped"]


@pytest.fixture(scope="module")
def run(lab, tmp_path_factory):
    home = tmp_path_factory.mktemp("post_scale")
    variables = {
        "scaleguard_smoke_image": mirror.BUSYBOX_IMAGE,
        "scaleguard_ready_timeout": "35s",
        "scaleguard_probe_timeout": "20s",
        "scaleguard_report_dir": str(home),
    }
    inventory = lab.write_inventory(home / "inventory", [lab.host(name) for name in FAULTS], variables)
    (inventory / "host_vars").mkdir()
    for name, wanted in {
        "post-spec": {"kube_version": "1.34.1", "node_labels": {"pool": "gpu"}},
        "post-healthy": {"ip": lab.host("post-healthy").address},
    }.items():
        (inventory / f"host_vars/{name}.json").write_text(json.dumps(wanted))
    result = lab.playbook("-i", inventory, "-b", "scaleguard.kube.post_scale", "--limit", "post-*", home=home)
    print(result.output)
    return result, json.loads((home / "post_scale.json").read_text())


def findings(run, name, *statuses):
    return [each for each in run[1]["findings"] if name in each["hosts"] and each["status"] in statuses]


@pytest.mark.parametrize(
    ("name", "causes", "words"),
    [
        ("post-never-joined", {"node.registered never_joined"}, "has not joined"),
        ("post-token", {"node.registered token_refused"}, "has expired"),
        ("post-csr", {"node.registered csr_pending"}, "kubectl certificate approve csr-"),
        ("post-no-cni", {"node.ready no_cni_config"}, "cni plugin not initialized"),
        ("post-stopped", {"node.ready kubelet_stopped"}, "kubelet: Stopped"),
        ("post-image", {"node.agents image_pull", "node.smoke image_pull"}, "container kube-proxy"),
        ("post-cni-binary", {"node.smoke cni_binary_missing"}, "failed to find plugin"),
        ("post-firewall", {"node.kubelet_api timeout"}, "TCP 10250"),
        ("post-spec", {"node.spec wrong_version", "node.spec missing_label"}, "pool=gpu"),
    ],
)
def test_each_fault_is_named_at_its_stage_and_nothing_else_fails(run, name, causes, words):
    failed = findings(run, name, "fail")
    assert {f"{each['check']} {each['cause']}" for each in failed} == causes
    assert words in json.dumps(failed)
    assert words in run[0].stdout


def test_the_healthy_node_passes_every_check(run):
    assert run[1]["hosts"]["post-healthy"]["verdict"] == "pass"
    passed = {each["check"].removeprefix("node.") for each in findings(run, "post-healthy", "pass")}
    assert passed == {"registered", "ready", "spec", "agents", "kubelet_api", "smoke", "network"}


def test_the_run_fails_and_shows_progress(run):
    assert run[0].exit_code == 2
    assert re.search(r"post_scale: \d+ s of 35 s: .*waiting for a certificate: post-csr", run[0].stdout)


def test_no_token_is_shown(run, lab):
    secret = re.search(r"token: \w{6}\.(\w{16})", lab.host("post-token").run("cat /etc/kubernetes/kubeadm.yml").stdout)
    assert secret[1] not in run[0].output + json.dumps(run[1])


def test_the_smoke_pods_are_gone(run, lab):
    assert "smoke pods, now removed" in run[0].stdout
    nodes = lab.kubectl("get", "pods", "--selector=scaleguard.kube/smoke", "--output=jsonpath={..nodeName}").stdout
    assert not set(nodes.split()) & set(FAULTS)


def test_nothing_is_repaired(run, host):
    assert not host.service("kubelet").is_running

"""The cluster after a dead worker was replaced and a control plane removed, as kubectl and etcdctl see it."""

import json
import os
from pathlib import Path

import pytest

from tests.lab import hosts
from tests.lab.departure import is_ready
from tests.lab.matrix import node_trial
from tests.lab.reports import Report

IN_INVENTORY = ("remove.gone", "warn", "in_inventory")


@pytest.fixture(scope="module")
def lab():
    return hosts.attach("local-proxy")


def report(step, stage):
    return Report.read(Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "operator", step, f"{stage}.json"))


def test_the_blank_host_was_refused_under_its_old_node():
    found = report("too-early", "pre_scale")
    assert ("host.identity", "fail", "stale_node") in found.problems
    assert found.statuses("inventory.scope") == {"pass"}


def test_the_workloads_of_the_dead_worker_run_elsewhere(lab):
    found = report("dead-worker", "remove_node")
    assert found.problems == {IN_INVENTORY}
    assert "2 workloads Ready again" in found.of("remove.gone", "pass")[0]["message"]
    pods = json.loads(lab.kubectl("get", "pods", "--namespace=replaced", "-o=json").stdout)["items"]
    assert sorted(pod["metadata"]["labels"]["app"] for pod in pods if is_ready(pod)) == ["db", "web"]


def test_the_new_worker_works(lab):
    assert node_trial.defect(lab, "replaced") == ""


def test_the_control_plane_is_gone_from_the_cluster_and_from_etcd(lab):
    found = report("control-plane", "remove_node")
    assert found.problems >= {IN_INVENTORY, ("remove.quorum", "warn", "even_members")}
    assert any("etcd member is gone" in each["message"] for each in found.of("remove.gone", "pass"))
    assert "node/cp3" not in lab.kubectl("get", "nodes", "-o=name").stdout.split()
    members = json.loads(lab.control_plane.run("etcdctl.sh member list -w json").stdout)["members"]
    assert sorted(each["name"] for each in members) == ["etcd1", "etcd2"]

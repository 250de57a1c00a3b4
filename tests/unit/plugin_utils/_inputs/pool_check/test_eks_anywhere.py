from dataclasses import replace

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.eks_anywhere import (
    Fleet,
    Hardware,
    LiveCluster,
    WorkerGroup,
    fingerprint,
)
from tests.lab.pools import eksa_cluster, hardware_csv

IMAGE = fingerprint(eksa_cluster()[1]["spec"]["osImageURL"])
LIVE = LiveCluster("1.30", "v0.18.7", IMAGE, True, 1, (WorkerGroup("md", 1, ""),))
MIXED = ["fail scale_and_upgrade"]


def fleet(*free, **live):
    """node1 and worker1 are in use, and the free machines are node2 and up, with these types."""
    spare = (Hardware(f"node{number}", {"type": kind}, True) for number, kind in enumerate(free, 2))
    owned = (Hardware("node1", {"type": "cp"}, False), Hardware("worker1", {"type": "worker"}, False))
    return Fleet(replace(LIVE, **live), (*owned, *spare))


def spec(control_planes=1, workers=None, **values):
    return yaml.safe_dump_all(eksa_cluster(control_planes, {"md": 1} if workers is None else workers, **values))


def affinity(**selector):
    documents = eksa_cluster(3, {"md": 1})
    documents[2]["spec"] = {"hardwareAffinity": {"required": [{"labelSelector": selector}]}}
    return yaml.safe_dump_all(documents)


CASES = {
    "rows not registered": (spec(3), fleet(), 4, ["fail not_registered"]),
    "rows registered": (spec(3), fleet("cp", "cp", "cp"), 4, []),
    "a spare row not registered": (spec(3), fleet("cp", "cp"), 4, ["warn not_registered"]),
    "registered with other labels": (spec(3), fleet("cp", "old"), 3, ["fail not_registered"]),
    "too few rows": (spec(3), fleet(), 2, ["fail too_few"]),
    "no list": (spec(3), fleet("cp"), 0, ["fail too_few"]),
    "eksctl registers": (spec(3), fleet(eksa_version="v0.20.0"), 4, ["warn not_registered"]),
    "workload cluster": (spec(3), fleet(manages_itself=False), 4, ["warn not_registered"]),
    "release unknown": (spec(3), fleet(eksa_version=""), 4, ["fail not_registered"]),
    "count left": (spec(), fleet(), 4, ["warn not_registered", "warn count_unchanged"]),
    "count left, registered": (spec(), fleet("cp"), 2, ["warn count_unchanged"]),
    "applied and hanging": (spec(3), fleet(control_planes=3), 0, ["fail too_few"]),
    "applied, rows not registered": (spec(3), fleet(control_planes=3), 3, ["fail not_registered"]),
    "applied, rows registered": (spec(3), fleet("cp", "cp", control_planes=3), 3, []),
    "applied, groups share machines": (
        spec(1, {"md": 1, "new": 1}),
        fleet(workers=(*LIVE.workers, WorkerGroup("new", 1, ""))),
        0,
        ["fail too_few"],
    ),
    "nothing new": (spec(), fleet(), 1, []),
    "spare for an upgrade": (spec(kubernetesVersion="1.31"), fleet("cp"), 2, []),
    "even": (spec(2), fleet("cp"), 0, ["fail even_control_plane"]),
    "groups share machines": (spec(1, {"md": 2, "new": 1}), fleet("worker"), 0, ["fail too_few"]),
    "scale and upgrade": (spec(3, kubernetesVersion="1.31"), fleet("cp", "cp"), 0, MIXED),
    "new group and upgrade": (spec(1, {"md": 1, "new": 1}, eksaVersion="v0.19.0"), fleet("worker"), 0, MIXED),
    "group removed and upgrade": (spec(1, {}, kubernetesVersion="1.31"), fleet(), 0, MIXED),
    "scale and new image": (spec(3), fleet("cp", "cp", os_image=fingerprint("")), 0, MIXED),
    "unquoted version": (spec(3).replace("'1.30'", "1.30"), fleet("cp", "cp"), 0, []),
    "from PowerShell": (spec(3).encode("utf-16"), fleet("cp", "cp"), 0, ["warn encoding"]),
    "affinity": (affinity(matchLabels={"type": "cp"}), fleet("cp"), 0, ["fail too_few"]),
    "affinity by expression": (affinity(matchExpressions=[{"key": "type"}]), fleet(), 0, ["unknown unknown_value"]),
}


@pytest.mark.parametrize(("change", "live", "rows", "problems"), CASES.values(), ids=CASES)
def test_changes(judge, change, live, rows, problems):
    assert judge(change, fleet=live, hardware_csv=hardware_csv(rows) if rows else None).problems == problems


def test_growth_comes_on_top_of_what_the_applied_count_lacks(judge):
    text = judge(spec(5), fleet=fleet("cp", "cp", control_planes=3)).text
    assert "takes 4 free Hardware with type=cp, and the cluster has 2" in text
    assert "already applied lacks 2 machines" in text


def test_a_machine_may_fit_one_selector_only(judge):
    change, rows = spec().replace("type: worker", "rack: a"), hardware_csv(2, "type=cp|rack=a")
    assert "node2 matches rack=a and type=cp" in judge(change, fleet=fleet(), hardware_csv=rows).text


def test_workers_without_labels_are_verified_together(judge):
    (command,) = judge(spec(1, {"md": 1, "new": 2}), fleet=fleet("worker", "worker")).outcome.afterwards
    assert command.endswith("selector=!node-role.kubernetes.io/control-plane' -e scaleguard_node_count=3")


@pytest.mark.parametrize(
    ("change", "live", "said"),
    [
        (spec(), Fleet(), "no EKS Anywhere Cluster metal in the namespace default"),
        (spec(datacenterRef={"kind": "VSphereDatacenterConfig"}), fleet(), "only bare-metal"),
        (yaml.safe_dump(eksa_cluster()[0]), fleet(), "no TinkerbellMachineConfig of that name"),
        (spec("three"), fleet(), "controlPlaneConfiguration.count is not a whole number"),
    ],
)
def test_what_cannot_be_judged_is_an_error(judge, change, live, said):
    with pytest.raises(InputError, match=said):
        judge(change, fleet=live)

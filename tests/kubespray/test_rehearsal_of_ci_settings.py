"""Kubespray's CI runs these settings, so a failure that the rehearsal finds in them is a false alarm."""

import pytest

from tests.lab.kubespray import export
from tests.lab.plans import write_yaml
from tests.lab.rehearsal.jobs import NEW, host_facts, rehearse_all
from tests.lab.rehearsal.systems import facts_of_system


@pytest.mark.parametrize("release", ["v2.24.3", "v2.28.1", "v2.31.0", "master"])
def test_no_setting_of_kubespray_s_ci_raises_anything(lab, tmp_path, release):
    checkout = export(release)
    groups = {name: {"hosts": {"cp1": None}} for name in ("kube_control_plane", "etcd")}
    groups["kube_node"] = {"hosts": {NEW: None}}
    groups["k8s_cluster"] = {"children": {"kube_node": None, "kube_control_plane": None}}
    inventory = write_yaml(tmp_path / "inventory/hosts.yml", groups)
    # As in that CI, the sample's group_vars lie beside the inventory.
    (inventory.parent / "group_vars").symlink_to(checkout / "inventory/sample/group_vars")
    files, common = sorted(checkout.glob("tests/files/*.yml")), list(checkout.glob("tests/common_vars.yml"))
    jobs = [
        {
            "extra": [str(each) for each in (*common, file)],
            "facts": {host: host_facts(lab, tmp_path, host, facts_of_system(file.name)) for host in ("cp1", NEW)},
        }
        for file in files
    ]

    results = dict(zip(files, rehearse_all(lab, tmp_path, checkout, inventory, "all", jobs), strict=True))

    said = [
        f"{file.stem}: {each}"
        for file, result in results.items()
        for each in (
            result["stopped"],
            *result["not_followed"],
            *(one["message"] for one in result["findings"] if one["status"] != "skip"),
        )
        if each
    ]
    print(f"{release}: {len(results)} settings")
    assert len(results) > 40
    assert not said, "\n".join(said)
    assert (
        min(sum(runs == "CERTAINLY" for _place, runs, _module in each["trace"][NEW]) for each in results.values()) > 150
    )

"""A blank host under the Node that it had before it was reinstalled."""

import pytest

from tests.lab.loopback.site import ABOUT_THIS_MACHINE


@pytest.mark.parametrize("limit", [("--limit", "worker6"), ()], ids=["limit", "no limit"])
def test_it_is_judged_as_a_new_host_and_gets_the_commands(site, join, limit):
    join("worker6", ready=False)
    site.cluster.api.request("PATCH", "/api/v1/nodes/worker6", {"spec": {"unschedulable": True}})
    site.workers = {"worker6": {"kube_config_dir": "/etc/scaleguard-absent"}}
    skip = ",".join(each for each in ABOUT_THIS_MACHINE if each != "host.identity")

    run, report = site.pre_scale(*limit, "-e", f"scaleguard_skip={skip}")

    assert (run.exit_code, report.problems) == (2, {("host.identity", "fail", "stale_node")}), run.output
    assert "remove_node -e node=worker6 -e reset_nodes=false" in report.of("host.identity")[0]["fix"]
    assert "joined already" not in run.stdout


@pytest.mark.parametrize("limit", [("--limit", "worker6"), ()], ids=["limit", "no limit"])
def test_a_host_without_python_is_blank_too(site, join, limit, without_python):
    join("worker6", ready=False)
    site.cluster.api.request("PATCH", "/api/v1/nodes/worker6", {"spec": {"unschedulable": True}})
    site.workers = {"worker6": without_python}
    skip = ",".join(each for each in ABOUT_THIS_MACHINE if each != "host.identity")

    run, report = site.pre_scale(*limit, "-e", f"scaleguard_skip={skip}")

    assert ("host.identity", "fail", "stale_node") in report.problems, run.output
    assert "joined already" not in run.stdout

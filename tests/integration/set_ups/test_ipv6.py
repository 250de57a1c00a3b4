# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A cluster that has only IPv6, from a YAML inventory."""

import pytest

from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.process import reserved_port
from tests.lab.process import wait_until
from tests.lab.reports import Report


@pytest.fixture(scope="module")
def cluster():
    with Cluster(address="::1") as own:
        yield own


def test_pre_scale_reaches_the_api_and_names_an_address_that_is_closed(site, cluster):
    site.variables |= {"kubeadm_token": cluster.create_token()}
    with reserved_port("::1") as closed:
        site.workers["worker7"]["loadbalancer_apiserver"] = {"address": "::1", "port": closed}
        run, report = site.pre_scale()

    assert (run.exit_code, report.hosts) == (2, {"worker6": "pass", "worker7": "fail"}), run.output
    assert report.problems == {("network.api", "fail", "refused")}
    assert [each["subject"] for each in report.of("network.api", "fail")] == [f"[::1]:{closed}"]
    for check in ("network.api", "network.discovery"):
        assert {each["subject"] for each in report.of(check, "pass")} == {cluster.endpoint}
    for check in ("token.login", "host.clock", "cluster.settings"):
        assert "worker6" in report.of(check, "pass")[0]["hosts"]


def test_post_scale_takes_any_spelling_of_an_address(site, cluster, join):
    for name, address in (("worker6", "fd00::6"), ("worker7", "fd00::99")):
        join(name, status={"addresses": [{"type": "InternalIP", "address": address}]})
        site.workers[name]["ip6"] = f"FD00:0:0::000{name[-1]}"
    wait_until(
        lambda: "taints" not in str(cluster.api.get("/api/v1/nodes/worker7")["spec"]), "the start-up taint to go"
    )
    site.variables |= {
        "scaleguard_kubeconfig": str(cluster.admin_conf),
        "scaleguard_settle_time": 0,
        "scaleguard_skip": ["node.agents", "node.kubelet_api"],
    }

    run = site.run("scaleguard.kube.post_scale")

    report = Report.read(site.directory / "reports/post_scale.json")
    assert report.hosts["worker6"] == "pass", run.output
    (wrong,) = [each for each in report.findings if each["status"] not in ("pass", "skip")]
    assert (wrong["check"], wrong["hosts"]) == ("node.spec", ["worker7"])
    assert "fd00::7" in wrong["message"]

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A run is held half-way, a second one runs beside it from start to end, and then the first gets Ctrl-C."""

import base64
from xml.etree import ElementTree as ET

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube import canary
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.timestamps import parse_time
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.tokens import SECRETS, decoded
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import LABEL
from tests.lab.artifacts.scripted import Raw, Scripted
from tests.lab.loopback import kubelets
from tests.lab.process import wait_until
from tests.lab.reports import Report

PODS = f"/api/v1/namespaces/default/pods?labelSelector={LABEL}"
JOBS = f"/apis/batch/v1/namespaces/default/jobs?labelSelector={LABEL}"
HOSTILE = "{{ 6 * 7 }} \x1b[2J <script> [a](b)"


def assert_nothing_stays(run, traces):
    assert run.exit_code == 99, run.output
    wait_until(lambda: not traces.processes(), "the run's processes to end", timeout=30)
    assert traces.files() == []


def expire(cluster, secret):
    past = {"expiration": base64.b64encode(b"2000-01-01T00:00:00Z").decode()}
    cluster.api.request("PATCH", f"{SECRETS}/{secret['metadata']['name']}", {"data": past})


def test_pre_scale(site, cluster, canaries, traces):
    def second_run():
        wait_until(lambda: mirror.requests, "the first run's probes")
        firsts = canaries()
        run, report = site.pre_scale("--limit=worker6")
        assert (run.exit_code, report.statuses("token.login")) == (0, {"pass"}), run.output
        assert canaries() == firsts

    site.variables["scaleguard_canary_token"] = True
    with Scripted(lambda request: Raw()) as mirror:
        site.workers["worker7"] = {"scaleguard_files": [f"{mirror.url}/stalls"], "scaleguard_probe_timeout": "5m"}
        run = site.run("scaleguard.kube.pre_scale", "--limit=worker7", env=traces.env, ctrl_c_after=second_run)
        assert_nothing_stays(run, traces)

    assert Report.read(site.directory / "reports/pre_scale.json").hosts == {"worker6": "pass"}
    for left in canaries():  # before ansible-core 2.19, the run may get to remove it
        lifetime = parse_time(decoded(left)["expiration"]) - parse_time(left["metadata"]["creationTimestamp"])
        assert lifetime <= canary.LIFETIME
        expire(cluster, left)
    wait_until(lambda: not canaries(), "the token cleaner")


def test_sigterm_to_ansible_playbook_alone_ends_all_that_it_started(site, traces):
    def probing():
        wait_until(lambda: mirror.requests, "the probes")

    with Scripted(lambda request: Raw()) as mirror:
        site.workers["worker7"] = {"scaleguard_files": [f"{mirror.url}/stalls"], "scaleguard_probe_timeout": "5m"}
        run = site.run("scaleguard.kube.pre_scale", "--limit=worker7", env=traces.env, terminate_after=probing)
        assert run.exit_code != 0
        wait_until(lambda: not traces.processes(), "the run's processes to end", timeout=30)
    assert not (site.directory / "reports/pre_scale.json").exists()


def test_without_a_token_cleaner_the_next_run_removes_an_expired_canary(cluster, canaries):
    killed, following = canary.new_token(), canary.new_token()
    with cluster.controller_manager_stopped(), through_client(str(cluster.admin_conf), "", 1) as api:
        canary.set_canary(api, canary.Canary(killed, present=True))
        expire(cluster, *canaries())
        canary.set_canary(api, canary.Canary(following, present=True))
        assert [decoded(each)["token-id"] for each in canaries()] == [following.id]


@pytest.fixture
def nodes(cluster):
    cluster.register_node("worker6")
    cluster.register_node("worker7", status=kubelets.readiness("False", HOSTILE))
    for name in ("worker6", "worker7"):
        kubelets.lasting_lease(cluster, name)
    yield
    for path in (f"{PODS}&gracePeriodSeconds=0", f"{JOBS}&propagationPolicy=Background"):
        cluster.api.request("DELETE", path)
    for name in ("worker6", "worker7"):
        cluster.delete_node(name)


def test_post_scale(site, cluster, nodes, traces):
    def pods():
        return [each["metadata"]["name"] for each in cluster.api.get(PODS)["items"]]

    def second_run():
        wait_until(pods, "the first run's smoke pod")
        firsts = pods()
        run = site.run("scaleguard.kube.post_scale", "--limit=worker6,worker7", "-e", "scaleguard_ready_timeout=1")
        assert "1 smoke pod, now removed." in run.stdout, run.output
        assert pods() == firsts
        assert "\x1b" not in run.output

    site.variables |= {"scaleguard_smoke_image": "busybox", "scaleguard_settle_time": 0}
    site.variables["scaleguard_skip"] = "node.agents,node.spec,node.kubelet_api,node.network"
    run = site.run("scaleguard.kube.post_scale", "--limit=worker6", env=traces.env, ctrl_c_after=second_run)
    assert_nothing_stays(run, traces)

    assert cluster.api.get(JOBS)["items"] == cluster.api.get(PODS)["items"] == []

    reports = site.directory / "reports"
    assert HOSTILE in Report.read(reports / "post_scale.json").of("node.ready", "fail")[0]["message"]
    failures = "".join(each.text for each in ET.parse(reports / "post_scale.xml").iter("failure"))
    assert r"{{ 6 * 7 }} \x1b[2J <script>" in failures
    assert r"&lt;script&gt; \[a\](b)" in (reports / "post_scale.md").read_text()

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Strategies other than linear, among them the real Mitogen."""

import pytest

from tests.lab.cores import environment_in_use
from tests.lab.plans import write_yaml
from tests.lab.reports import Report

ROLE = "scaleguard.kube.pre_scale"
PLAY = {"hosts": "all", "gather_facts": False}
HEADLINE = "pre_scale: FAIL for 1 of 2 hosts"
THEN = {"debug": {"msg": "went on"}}


@pytest.fixture
def run(site):
    """worker7 lacks a file."""
    site.workers["worker7"]["kubelet_download_url"] = f"{site.mirror.url}/gone"
    (strategies,) = environment_in_use().glob("lib/python3*/site-packages/ansible_mitogen/plugins/strategy")

    def start(strategy, plays, *arguments):
        env = {"ANSIBLE_STRATEGY": strategy, "ANSIBLE_STRATEGY_PLUGINS": str(strategies)}
        result = site.run(write_yaml(site.directory / "site.yml", plays), "--limit=kube_node", *arguments, env=env)
        return result, Report.read(site.directory / "reports/pre_scale.json")

    return start


@pytest.mark.parametrize("strategy", ["free", "host_pinned", "mitogen_linear", "mitogen_free"])
@pytest.mark.parametrize(
    "plays",
    [
        pytest.param([{"import_playbook": ROLE}, PLAY | {"tasks": [THEN]}], id="playbook"),
        pytest.param([PLAY | {"tasks": [{"include_role": {"name": ROLE}}, THEN]}], id="role"),
    ],
)
def test_the_stage_runs_once_with_the_same_findings(run, strategy, plays):
    result, report = run(strategy, plays)

    assert (result.exit_code, report.hosts) == (2, {"worker6": "pass", "worker7": "fail"}), result.output
    assert report.problems == {("artifact.file", "fail", "not_found")}
    assert result.stdout.count(HEADLINE) == 1
    assert "went on" not in result.stdout


def test_mitogen_with_a_kubeconfig_and_its_own_connection_plugin(site, run):
    site.variables |= {"scaleguard_kubeconfig": str(site.cluster.admin_conf), "ansible_connection": "mitogen_local"}
    result, report = run("mitogen_linear", [PLAY | {"roles": [ROLE]}])
    assert (result.exit_code, report.problems) == (2, {("artifact.file", "fail", "not_found")}), result.output


def test_under_free_the_finding_of_a_slow_host_is_not_lost(site, run):
    del site.workers["worker7"]["kubelet_download_url"]
    finding = {"check": "site.late", "status": "fail", "message": "late"}
    slow = [
        {"wait_for": {"path": str(site.directory / "reports/pre_scale.json")}},
        {"set_fact": {"scaleguard_extra_findings": [finding]}},
    ]
    tasks = [{"block": slow, "when": "inventory_hostname == 'worker7'"}, {"import_role": {"name": ROLE}}]
    result, report = run("free", [PLAY | {"tasks": tasks}])
    assert (result.exit_code, report.problems) == (2, {("site.late", "fail", "")}), result.output


def test_under_free_each_batch_and_each_call_has_its_own_verdict(run):
    tasks = [{"include_role": {"name": ROLE}, "loop": [1, 2]}]
    result, report = run("free", [PLAY | {"serial": 1, "tasks": tasks}])
    assert (result.stdout.count("pre_scale: PASS for 1 host"), report.hosts) == (2, {"worker7": "fail"}), result.output


@pytest.mark.parametrize(
    ("task", "reads"),
    [
        ({"group_by": {"key": "late"}}, None),
        ({"command": "echo gone", "register": "late"}, "{{ late.stdout | default('kubelet') }}"),
    ],
)
def test_under_free_a_slow_host_is_judged_with_what_it_got_meanwhile(site, run, task, reads):
    del site.workers["worker7"]["kubelet_download_url"]
    write_yaml(site.directory / "group_vars/late.yml", {"kubelet_download_url": f"{site.mirror.url}/gone"})
    if reads:
        site.variables["scaleguard_files"] = [site.mirror.put("kubelet").replace("kubelet", reads)]
    slow = [{"wait_for": {"path": str(site.directory / "reports/pre_scale.json")}}, task]
    tasks = [{"block": slow, "when": "inventory_hostname == 'worker7'"}, {"import_role": {"name": ROLE}}]
    result, report = run("free", [PLAY | {"tasks": tasks}])
    assert (result.exit_code, report.hosts["worker7"]) == (2, "fail"), result.output


@pytest.mark.parametrize(("on_failure", "went_on"), [("stop", 0), ("drop_hosts", 1)])
def test_a_condition_that_leaves_out_the_first_host_does_not_open_the_gate(site, run, on_failure, went_on):
    only_workers = {"when": "'kube_node' in group_names"}
    (site.directory / "tasks").mkdir()
    (site.directory / "tasks/each_host.yml").write_text("- debug: {msg: a file of the user's own}\n")
    plays = [{"import_playbook": ROLE, **only_workers}, PLAY | {"tasks": [THEN | only_workers]}]
    result, report = run("linear", plays, "--limit=all", "-e", f"scaleguard_on_failure={on_failure}")
    assert (result.exit_code, report.hosts) == (2, {"worker6": "pass", "worker7": "fail"}), result.output
    assert (result.stdout.count(HEADLINE), result.stdout.count('"went on"')) == (1, went_on)

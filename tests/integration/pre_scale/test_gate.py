"""What the verdict does to the rest of a playbook, and how users bend it."""

import json

import pytest

from tests.lab.collection import install_from_git, install_tarball

# The inventory leaves k8s_cluster to be made at run time.
THEN_SCALE = """
- import_playbook: scaleguard.kube.pre_scale
- hosts: k8s_cluster:&kube_node
  gather_facts: false
  tags: always
  tasks:
    - debug: {msg: "went on with {{ inventory_hostname }}"}
"""


@pytest.fixture
def then_scale(site):
    """worker7 is broken."""
    site.workers["worker7"]["kubelet_download_url"] = f"{site.mirror.url}/gone"
    (site.directory / "site.yml").write_text(THEN_SCALE)

    def run(*arguments, **options):
        result = site.run("site.yml", *arguments, **options)
        return result, [host for host in site.workers if f"went on with {host}" in result.stdout]

    return run


def test_stop_holds_back_every_host_whatever_the_tags(then_scale):
    run, went_on = then_scale("--tags", "download")
    assert (run.exit_code, went_on) == (2, [])
    assert "pre_scale: FAIL for 1 of 2 hosts" in run.stdout


def test_drop_hosts_goes_on_with_the_good_host_and_still_fails(site, then_scale):
    site.workers = {"undefined": {"ansible_host": "{{ nowhere }}"}, **site.workers}
    run, went_on = then_scale("-e", "scaleguard_on_failure=drop_hosts", "--limit=kube_node")
    assert (run.exit_code, went_on) == (2, ["worker6"])


def test_a_cluster_finding_stops_every_host_despite_drop_hosts(then_scale):
    run, went_on = then_scale("-e", "scaleguard_on_failure=drop_hosts kubeadm_token=abcdef.0123456789abcdef")
    assert (run.exit_code, went_on) == (2, [])


def test_warn_only_lets_a_failure_through_and_strict_stops_a_warning(site, then_scale):
    site.workers["worker7"]["scaleguard_warn_only"] = "artifact.*"
    run, went_on = then_scale()
    assert (run.exit_code, went_on) == (0, ["worker6", "worker7"]), run.output
    assert "WARN  artifact.file   worker7" in run.stdout

    run, went_on = then_scale("-e", "scaleguard_strict=yes kube_version=1.34.2")
    assert (run.exit_code, went_on) == (2, [])
    assert "Warnings block, as scaleguard_strict is set." in run.stdout


def test_a_skipped_check_is_not_tried_and_stays_visible(site):
    site.lose_file("kubelet")

    run, report = site.pre_scale(skip=["artifact.*"])

    assert run.exit_code == 0, run.output
    assert site.mirror.requests == site.registry.requests == []
    assert [(each["status"], each["cause"]) for each in report.of("artifact.file")] == [("skip", "by_user")]


def test_a_json_callback_keeps_its_standard_output_and_gets_the_summary(site):
    (site.directory / "plain_json.py").write_text(
        "import json\n"
        "from ansible.plugins.callback import CallbackBase\n"
        "class CallbackModule(CallbackBase):\n"
        "    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, 'stdout', 'plain_json'\n"
        "    def v2_playbook_on_stats(self, stats):\n"
        "        print(json.dumps(stats.custom))\n"
    )
    site.workers["worker7"]["kubelet_download_url"] = f"{site.mirror.url}/gone"
    callback = {"ANSIBLE_CALLBACK_PLUGINS": str(site.directory), "ANSIBLE_STDOUT_CALLBACK": "plain_json"}

    # AWX hands an earlier job's summary on as a variable.
    run = site.pre_scale("-e", '{"scaleguard_summary": {}}', env=callback)[0]

    summary = json.loads(run.stdout)["_run"]["scaleguard_summary"]["pre_scale"]
    assert (summary["verdict"], summary["passed_hosts"], summary["failed_hosts"]) == ("fail", ["worker6"], ["worker7"])
    assert summary["blocking_checks"] == ["artifact.file"]
    assert "FAIL  artifact.file   worker7" in run.stderr


@pytest.mark.parametrize("install", [install_tarball, install_from_git])
def test_the_installed_collection_works(site, install):
    run, report = site.pre_scale("--limit=worker6", collections=install(site.directory / "collections"))
    assert (run.exit_code, report.verdict) == (0, "pass"), run.output
    assert report.document["collection_version"] == "1.1.0"


def test_a_rescue_around_the_role_runs_when_one_of_two_hosts_is_blocked(site):
    site.workers["worker7"]["scaleguard_extra_findings"] = [{"check": "site.rack", "status": "fail", "message": "no"}]
    block = {
        "block": [{"import_role": {"name": "scaleguard.kube.pre_scale"}}],
        "rescue": [{"debug": {"msg": "Tell us"}}],
    }
    (site.directory / "site.json").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [block]}]))
    run = site.run(site.directory / "site.json", "--limit=worker6,worker7")
    assert run.stdout.count('"msg": "Tell us"') == 2, run.output

"""Bad input gets a finding or one clear error: never a traceback, a hang or a pass."""

import socket

import pytest

from tests.lab.artifacts.scripted import black_hole
from tests.lab.loopback.process import reserved_port
from tests.lab.playbook import run_playbook

PATIENT_SSH = {"ANSIBLE_SSH_ARGS": "-F none -o ConnectionAttempts=100", "ANSIBLE_TIMEOUT": "300"}
"""As in kubespray's ansible.cfg. A run that heeded it would outlast the test's own deadline."""


def over_ssh(port):
    return {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": int(port)}


def test_bad_hosts_do_not_hide_a_good_one(site):
    with black_hole() as hole, reserved_port() as closed, socket.create_server(("127.0.0.1", 0)) as mute:
        site.workers |= {
            "dropping": {**over_ssh(hole.rpartition(":")[2]), "scaleguard_probe_timeout": 3},
            "refusing": over_ssh(closed),
            "mute": over_ssh(mute.getsockname()[1]),
            "wrong-python": {"ansible_python_interpreter": "/no/such/python3"},
            "wrong-plugin": {"ansible_connection": "shh"},
        }
        # The stage's task runs for the first host of the play.
        site.workers = {"undefined": {**over_ssh(closed), "ansible_host": "{{ nowhere }}"}, **site.workers}
        run, report = site.pre_scale("--forks=8", "--limit=kube_node", env=PATIENT_SSH)

    assert run.exit_code == 2
    assert "Traceback" not in run.output
    causes = {host: each["cause"] for each in report.of("host.access", "fail") for host in each["hosts"]}
    assert causes == {
        "dropping": "timeout",
        "mute": "timeout",
        "refusing": "unreachable",
        "wrong-python": "no_python",
        "wrong-plugin": "module_failed",
        "undefined": "module_failed",
    }
    assert report.hosts == {"worker6": "pass", "worker7": "pass", **dict.fromkeys(causes, "fail")}
    assert {host for each in report.of("artifact.file", "unknown") for host in each["hosts"]} == set(causes)


def test_with_every_host_dead_there_is_still_a_report(site):
    with reserved_port() as closed:
        site.variables |= over_ssh(closed)
        run, report = site.pre_scale("--limit=worker6", env=PATIENT_SSH)

    assert run.exit_code == 2
    assert report.problems >= {("cluster.health", "fail", "no_ssh"), ("host.access", "fail", "unreachable")}
    assert not report.of("artifact.file", "pass")
    assert report.statuses("token.rights") == {"unknown"}


def test_the_next_control_plane_serves_when_the_first_is_down(site):
    with reserved_port() as closed:
        site.control_planes = {"cp0": {**over_ssh(closed), "ip": "127.0.0.1"}, **site.control_planes}
        report = site.pre_scale("--limit=worker6", env=PATIENT_SSH)[1]

    assert report.document["cluster"]["via"] == "cp1"
    assert report.statuses("token.rights") == report.statuses("version.skew") == {"pass"}
    assert ("cluster.health", "fail", "first_control_plane") in report.problems


def test_a_limit_that_holds_no_worker_fails(site):
    run, report = site.pre_scale("--limit=cp1")
    assert (run.exit_code, report.hosts) == (2, {})
    assert report.problems == {("inventory.scope", "fail", "no_worker")}


def test_an_inventory_without_a_control_plane_fails(site):
    site.control_planes = {}
    run, report = site.pre_scale("--limit=worker6")
    assert run.exit_code == 2
    assert ("cluster.health", "fail", "no_control_plane") in report.problems


def test_an_unreadable_kubeconfig_is_one_finding_and_the_hosts_are_still_checked(site):
    run, report = site.pre_scale("--limit=worker6", "-e", "scaleguard_kubeconfig=absent.conf")
    assert report.problems == {("cluster.health", "fail", "bad_kubeconfig")}
    assert f"{site.directory}/absent.conf cannot be read" in run.stdout
    assert report.statuses("artifact.file") == {"pass"}


@pytest.mark.parametrize(
    ("setting", "error"),
    [
        ("scaleguard_stirct=true", "did you mean scaleguard_strict?"),
        ("scaleguard_kubespray_dir=mirror", "mirror"),
        ("scaleguard_report_dir=inventory.yml/reports", "Not a directory"),
    ],
)
def test_a_wrong_setting_is_one_error(site, setting, error):
    run = site.run("scaleguard.kube.pre_scale", "--limit=worker6,worker7", "-e", setting)
    (fatal,) = [line for line in run.stdout.splitlines() if line.startswith("fatal:")]
    assert run.exit_code == 2
    assert error in fatal
    assert "Traceback" not in run.output


def test_a_run_that_ends_in_an_error_leaves_no_earlier_verdict(site):
    stale = site.directory / "reports/pre_scale.json"
    stale.parent.mkdir()
    stale.write_text('{"verdict": "pass"}')
    assert site.run("scaleguard.kube.pre_scale", "-e", "scaleguard_skip=artifact.files").exit_code == 2
    assert not stale.exists()


def test_an_inventory_that_is_not_found_does_not_pass(tmp_path):
    run = run_playbook("-i", "mistyped.ini", "scaleguard.kube.pre_scale", "--limit=worker6", cwd=tmp_path)
    assert run.exit_code != 0
    assert "The inventory holds no host" in run.output


def test_the_checks_cannot_be_skipped_by_their_tag(site):
    run = site.run("scaleguard.kube.pre_scale", "--skip-tags=always")
    assert run.exit_code != 0
    assert "--skip-tags always would leave out the checks" in run.output

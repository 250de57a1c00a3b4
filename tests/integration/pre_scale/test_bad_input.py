"""Bad input gets a finding or one clear error: never a traceback, a hang or a pass."""

import socket

import pytest

from tests.lab.artifacts.scripted import black_hole
from tests.lab.loopback.process import reserved_port
from tests.lab.plans import write_yaml
from tests.lab.playbook import run_playbook
from tests.lab.reports import Report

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
    ("setting", "error", "others_run"),
    [
        ("scaleguard_stirct=true", "did you mean scaleguard_strict?", True),
        ("scaleguard_probe_timeout=soon", "scaleguard_probe_timeout", True),
        ("scaleguard_extra_findings=site.ntp", "scaleguard_extra_findings", True),
        ("scaleguard_kubespray_dir=mirror", "mirror", False),
    ],
)
def test_a_wrong_setting_is_a_finding_that_nothing_skips(site, setting, error, others_run):
    run, report = site.pre_scale("--limit=worker6", "-e", setting, "-e", "scaleguard_warn_only=*")
    (fatal,) = [line for line in run.stdout.splitlines() if line.startswith("fatal:")]
    assert (run.exit_code, report.problems) == (2, {("run.input", "fail", "bad_input")})
    assert error in fatal
    assert error in report.of("run.input")[0]["message"]
    assert bool(report.of("artifact.file", "pass")) == others_run
    assert "Traceback" not in run.output


def test_a_report_directory_that_cannot_be_used_is_one_error(site):
    run = site.run("scaleguard.kube.pre_scale", "-e", "scaleguard_report_dir=inventory.yml/reports")
    (fatal,) = [line for line in run.stdout.splitlines() if line.startswith("fatal:")]
    assert (run.exit_code, "Not a directory" in fatal) == (2, True)


def test_a_wrong_variable_blocks_only_the_checks_that_need_it_on_the_host_that_has_it(site):
    broken = {
        "setting": ({"scaleguard_stirct": True}, "scaleguard_stirct", None),
        "runtime": ({"container_manager": "podman"}, "container_manager", "artifact.file"),
        "port": ({"kube_apiserver_port": "https"}, "kube_apiserver_port", "network.api"),
        "token": ({"kubeadm_token": "{{ 1 | no_such_filter }}"}, "kubeadm_token", "token.login"),
        "needs": ({"kubelet_healthz_port": "any"}, "kubelet_healthz_port", "host.clock"),
        "labels": ({"node_labels": "{{ 1 / 0 }}"}, "node_labels", "artifact.image"),
        "extras": ({"scaleguard_files": ["/etc/passwd"]}, "scaleguard_files", None),
    }
    site.workers = {"good": {}} | {host: variables for host, (variables, _name, _check) in broken.items()}

    run, report = site.pre_scale("--limit=kube_node")

    assert report.hosts == {"good": "pass", **dict.fromkeys(broken, "fail")}, run.output
    assert report.problems == {("run.input", "fail", "bad_input")}
    for host, (_variables, name, blocked) in broken.items():
        own = [each for each in report.findings if host in each["hosts"]]
        statuses = {(each["check"], each["status"]) for each in own}
        assert {name in each["message"] for each in own if each["check"] == "run.input"} == {True}
        assert blocked is None or (blocked, "unknown") in statuses
        assert {(check, "pass") for check in ("artifact.file", "network.api") if check != blocked} <= statuses


def test_a_broken_file_of_a_host_outside_the_limit_is_named(site):
    (site.directory / "host_vars").mkdir()
    (site.directory / "host_vars/cp1.yml").write_text("password: hunter2: [\n")
    run, report = site.pre_scale("--limit=worker6")
    assert (run.exit_code, "hunter2" in run.output) == (2, False)
    assert any("host_vars/cp1.yml cannot be read" in each["message"] for each in report.of("run.input")), run.output


def test_only_the_old_group_names_fail_the_check_of_groups(site):
    groups = {"kube-master": {"hosts": site.control_planes}, "kube-node": {"hosts": site.workers}}
    variables = site.variables | {"loadbalancer_apiserver_localhost": False}
    inventory = {"all": {"vars": variables}, "k8s-cluster": {"children": groups}}
    path = write_yaml(site.directory / "old.yml", inventory)

    run = run_playbook("-i", path, "scaleguard.kube.pre_scale", "--limit=worker6", cwd=site.directory)

    report = Report.read(site.directory / "reports/pre_scale.json")
    assert run.exit_code == 2
    assert report.problems == {
        ("inventory.groups", "fail", cause) for cause in ("old_group_name", "not_in_k8s_cluster")
    }
    assert report.statuses("artifact.file") == {"pass"}


@pytest.mark.parametrize(
    ("skipped", "limit", "exit_code", "gap"),
    [
        ("inventory.scope", "stray", 2, "no host was checked"),
        ("inventory.operation", "worker6,cp2", 2, "nothing was checked on cp2"),
        ("*", "worker6", 0, "every check was left out"),
    ],
)
def test_skipping_a_check_never_makes_an_unchecked_host_pass(site, join, skipped, limit, exit_code, gap):
    join("cp1", labels={"node-role.kubernetes.io/control-plane": ""})
    site.control_planes["cp2"] = site.control_planes["cp1"]
    write_yaml(site.directory / "more.yml", {"all": {"hosts": {"stray": None}}})

    run, report = site.pre_scale("-i", "more.yml", f"--limit={limit}", skip=[skipped])

    (finding,) = report.of("run.completed")
    assert (run.exit_code, finding["cause"], report.verdict != "pass") == (exit_code, "not_checked", True)
    assert gap in finding["message"]


def test_an_inventory_that_is_not_found_does_not_pass(tmp_path):
    run = run_playbook("-i", "mistyped.ini", "scaleguard.kube.pre_scale", "--limit=worker6", cwd=tmp_path)
    assert run.exit_code != 0
    assert "The inventory holds no host" in run.output


def test_the_checks_cannot_be_skipped_by_their_tag(site):
    run = site.run("scaleguard.kube.pre_scale", "--skip-tags=always")
    assert run.exit_code != 0
    assert "--skip-tags always would leave out the checks" in run.output


def test_an_ini_file_that_ansible_passes_over_is_named_in_a_report(tmp_path):
    (tmp_path / "ansible.cfg").write_text("[defaults]\ninventory_ignore_extensions = ~, .orig, .ini, .cfg\n")
    write_yaml(tmp_path / "prod/group_vars/all.yml", {"scaleguard_report_dir": "reports"})
    (tmp_path / "prod/inventory.ini").write_text("[kube_node]\nworker6\n")

    run = run_playbook("-i", "prod", "scaleguard.kube.pre_scale", "--limit=worker6", cwd=tmp_path)

    (finding,) = Report.read(tmp_path / "reports/pre_scale.json").findings
    assert run.exit_code != 0
    assert (finding["check"], finding["cause"]) == ("run.input", "ignored_inventory")
    assert finding["fix"] == f"name the file itself: -i {tmp_path}/prod/inventory.ini"

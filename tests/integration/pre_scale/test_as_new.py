"""scaleguard_as_new, on workers that have a Node in the real API server."""

import hashlib
import json
import time

import pytest

from tests.lab.loopback.site import ABOUT_THIS_MACHINE
from tests.lab.playbook import run_playbook
from tests.lab.reports import Report
from tests.lab.state import STAND_IN

KUBELET = b"kubelet\n"


@pytest.fixture
def nightly(site, join):
    """worker6 has joined, and has the right kubelet where kubespray downloads it to."""
    join("worker6")
    site.workers = {"worker6": {}, "cp1": {}}
    join("cp1")
    site.variables |= {"scaleguard_metrics_file": str(site.directory / "prod.prom"), "scaleguard_as_new": True}
    return site


def metrics(site):
    lines = (site.directory / "prod.prom").read_text().splitlines()
    pairs = (line.removeprefix("scaleguard_as_new_").replace('watch="prod"', "").split() for line in lines)
    return {pair[0]: float(pair[1]) for pair in pairs if pair[0] != "#"}


def test_a_joined_worker_passes_and_what_is_for_a_blank_host_is_skipped(nightly):
    blank = {"host.ports", "host.leftovers", "host.storage", "host.identity", "host.dns", "host.packages"}
    nightly.variables["scaleguard_skip"] = sorted(set(ABOUT_THIS_MACHINE) - blank)

    run = nightly.run("scaleguard.kube.pre_scale")

    report = Report.read(nightly.directory / "reports/pre_scale.json")
    assert (run.exit_code, report.hosts, report.problems) == (0, {"worker6": "pass"}, set()), run.output
    assert {each["check"] for each in report.findings if each["cause"] == "as_new"} >= blank
    for check in ("artifact.file", "artifact.image", "version.skew", "network.api", "kubespray.rehearsal"):
        assert report.statuses(check) == {"pass"}, check
    assert "Judged as if new: worker6." in run.stdout
    written = metrics(nightly)
    assert [written[f'verdict{{,verdict="{each}"}}'] for each in ("pass", "warn", "fail")] == [1, 0, 0]
    assert written["last_run_timestamp_seconds{}"] == pytest.approx(time.time(), abs=60)


def test_what_the_worker_has_cached_hides_nothing(nightly, cluster):
    cached = nightly.directory / "releases/kubelet-1.34.3-amd64"
    cached.parent.mkdir()
    cached.write_bytes(KUBELET)
    nightly.variables |= {
        "image_arch": "amd64",
        "kubelet_binary_checksum": f"sha256:{hashlib.sha256(KUBELET).hexdigest()}",
    }
    nightly.lose_file("kubelet")

    _run, report = nightly.pre_scale("--limit=worker6", "-e", "scaleguard_as_new=false")
    assert report.statuses("artifact.file") == {"pass"}
    assert not (nightly.directory / "prod.prom").exists()

    run, report = nightly.pre_scale("--limit=worker6", "-e", f"kubeadm_token={cluster.expired_token()}")
    assert run.exit_code == 2
    assert {check.partition(".")[0] for check, _status, _cause in report.problems} == {"artifact", "token"}
    assert (nightly.directory / "reports/missing-files.list").read_text().endswith("/amd64/kubelet\n")
    written = metrics(nightly)
    assert (written['verdict{,verdict="fail"}'], written['blocking_findings{,check="artifact.file"}']) == (1, 1)


def test_with_only_a_control_plane_nothing_passes(nightly):
    run, report = nightly.pre_scale("--limit=cp1")
    assert (run.exit_code, report.problems) == (2, {("inventory.scope", "fail", "no_worker")})


def test_a_run_that_cannot_start_writes_its_verdict_too(nightly):
    settings = {name: nightly.variables[name] for name in ("scaleguard_as_new", "scaleguard_metrics_file")}
    run = run_playbook("-i=gone.ini", "scaleguard.kube.pre_scale", "-e", json.dumps(settings), cwd=nightly.directory)
    assert (bool(run.exit_code), metrics(nightly)['verdict{,verdict="fail"}']) == (True, 1), run.output


def test_scale_refuses_it(nightly):
    run = nightly.run("scaleguard.kube.scale", "--limit=worker6", cwd=STAND_IN)
    assert run.exit_code == 2
    assert "would really run scale.yml" in run.stdout
    assert not list(nightly.directory.glob("*.scaled"))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""pre_scale under ansible-runner, through which AWX runs every job."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.lab.collection import collections_path
from tests.lab.cores import environment_in_use
from tests.lab.state import CHECKOUT

RUNNER = f"{sys.prefix}/bin/ansible-runner"
JOB = ("--playbook=pre_scale.yml", "--limit=worker6,worker7")


@pytest.fixture
def job(site):
    """The private data directory, with the project's playbook of the manual."""
    directory = site.directory / "job"
    for part in ("project", "inventory", "env"):
        (directory / part).mkdir(parents=True)
    manual = (CHECKOUT / "docs/ci.md").read_text()
    (directory / "project/pre_scale.yml").write_text(
        re.search(r"```yaml\n(# pre_scale.yml.*?)```", manual, re.DOTALL)[1]
    )
    site.write_inventory().rename(directory / "inventory/hosts.yml")
    return directory


@pytest.fixture
def runner(tmp_path):
    env = {
        "HOME": str(tmp_path),
        "LANG": "C.UTF-8",
        "PATH": f"{environment_in_use()}/bin:{os.defpath}",
        "ANSIBLE_COLLECTIONS_PATH": str(collections_path()),
        "ANSIBLE_REMOTE_TEMP": "$HOME/.ansible/tmp",
    }

    def run(*arguments, stdin=b""):
        return subprocess.run([RUNNER, *arguments], input=stdin, env=env, capture_output=True, timeout=300, check=False)

    return run


def as_awx_sees_it(job):
    """The job's lines and its artifacts. AWX takes both from the events, and never reads the standard output."""
    events = [json.loads(path.read_text()) for path in job.glob("artifacts/**/job_events/*.json")]
    events.sort(key=lambda event: event["counter"])
    output = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(event["stdout"] for event in events))
    stats = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
    assert stats, output
    return output.splitlines(), stats[0]["artifact_data"]


def test_a_job_sent_to_another_machine_brings_back_its_summary(job, runner):
    sent = runner("transmit", job, *JOB)
    worked = runner("worker", stdin=sent.stdout)
    processed = runner("process", job, stdin=worked.stdout)

    lines, artifacts = as_awx_sees_it(job)
    assert [each.returncode for each in (sent, worked, processed)] == [0, 0, 0], "\n".join(lines)
    assert "pre_scale: PASS for 2 hosts (kubespray 0.1.0, cluster 1.34.3)" in lines
    assert list(artifacts) == ["scaleguard_summary"]
    summary = artifacts["scaleguard_summary"]["pre_scale"]
    assert (summary["verdict"], summary["passed_hosts"], summary["failed_hosts"]) == (
        "pass",
        ["worker6", "worker7"],
        [],
    )


def test_a_failing_verdict_is_an_artifact_too(site, job, runner):
    (job / "inventory/host_vars").mkdir()
    (job / "inventory/host_vars/worker7").write_text(f"kubelet_download_url: {site.mirror.url}/gone?sig=PLANTED")
    # What an earlier job of the workflow published comes as an extra variable.
    given = {"awx_workflow_job_name": "scale out", "awx_job_template_name": "check"}
    given["scaleguard_summary"] = {"pre_scale": {"passed_hosts": ["old"]}}
    (job / "env/extravars").write_text(json.dumps(given))

    result = runner("run", job, *JOB)

    lines, artifacts = as_awx_sees_it(job)
    assert result.returncode == 2, "\n".join(lines)
    assert "FAIL  artifact.file   worker7" in lines
    summary = artifacts["scaleguard_summary"]["pre_scale"]
    assert (summary["verdict"], summary["passed_hosts"], summary["failed_hosts"]) == ("fail", ["worker6"], ["worker7"])
    assert (summary["blocking_checks"], summary["counts"]["warn"]) == (["artifact.file"], 0)
    # An event holds more than the console shows: each task's whole result.
    assert [path for path in job.glob("artifacts/**/*") if path.is_file() and b"PLANTED" in path.read_bytes()] == []

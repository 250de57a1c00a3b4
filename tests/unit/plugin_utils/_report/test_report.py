"""From findings to verdicts, and to what each reader is shown."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Declaration, Finding, Status
from ansible_collections.scaleguard.kube.plugins.module_utils._core.wording import printable
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.as_json import as_json
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.as_junit import as_junit
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.as_markdown import as_markdown
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.console import console as console_lines
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.files import write_reports
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.model import Outcome, conclude
from tests.lab.reports import Report

FILE = frozenset({"artifact.file"})
HOSTILE = "{{ 7*7 }} <script>\x1b[2J\x00\n# [a](http://b) | `c`"


def finding(status, *hosts, **fields):
    usual = {
        "check": "artifact.file",
        "cause": "not_found",
        "subject": "kubelet",
        "message": "gone",
        "fix": "put it back",
    }
    return Finding(status=Status(status), hosts=hosts, **{**usual, **fields})


def report(*findings, hosts=("w1", "w2"), **settings):
    started = datetime(2026, 1, 2, tzinfo=timezone.utc)
    outcome = Outcome(tuple(hosts), findings, {"cluster": {"version": "1.34.3"}})
    run = {"stage": "pre_scale", "started": started, "seconds": 1, "limit": "", "collection_version": "1.0.0"}
    return conclude(outcome, lambda host: Settings(**settings), **run)


@pytest.mark.parametrize(
    ("found", "settings", "verdicts"),
    [
        (finding("skip", "w1"), {}, ("pass", "pass", "pass")),
        (finding("warn", "w1"), {}, ("warn", "warn", "pass")),
        (finding("unknown", "w1"), {}, ("fail", "fail", "pass")),
        (finding("fail"), {}, ("fail", "fail", "fail")),
        (finding("warn", "w1"), {"strict": True}, ("fail", "fail", "pass")),
        (finding("fail", "w1"), {"warn_only": FILE}, ("warn", "warn", "pass")),
        (finding("fail", "w1"), {"warn_only": FILE, "strict": True}, ("warn", "warn", "pass")),
        (finding("fail", "w1"), {"skip": FILE}, ("pass", "pass", "pass")),
    ],
)
def test_verdicts(found, settings, verdicts):
    result = Report(json.loads(as_json(report(found, **settings))))
    assert (result.verdict, result.hosts["w1"], result.hosts["w2"]) == verdicts


def console(report):
    return "\n".join(printable(line.text) for line in console_lines(report))


def test_the_console_shows_the_worst_first_and_a_root_cause_once():
    dead = finding("fail", "w1", cause="timeout", message="kubelet: no answer", root="the mirror is silent")
    findings = [
        finding("warn", check="version.drift", message="a patch apart", fix="pin it"),
        finding("pass", "w2", message="found"),
        dead,
        replace(dead, subject="runc", message="runc: no answer"),
        replace(Declaration("artifact.checksum", "", "").blocked(dead), hosts=("w1",)),
    ]
    assert console(report(*findings)).splitlines() == [
        "",
        "pre_scale: FAIL for 1 of 2 hosts (cluster 1.34.3)",
        "",
        "FAIL  artifact.file   w1",
        "      kubelet: no answer",
        "      fix: put it back",
        "      likewise: runc",
        "      so not checked: artifact.checksum",
        "WARN  version.drift   cluster",
        "      a patch apart",
        "      fix: pin it",
        "",
        "1 passed, 2 failed, 1 could not be checked, 1 warned. Nothing was changed.",
    ]


def test_a_hundred_hosts_fit_a_screen():
    hosts = [f"worker{number}" for number in range(100)]
    own = [finding("fail", host, check="host.storage", subject="", message=f"{host} is full") for host in hosts]
    result = report(*(finding("fail", host) for host in hosts), *own, hosts=hosts)
    assert result.findings[0].hosts == tuple(hosts)
    assert len(console(result).splitlines()) < 20
    assert "worker0, worker1, worker2, worker3, worker4 and 95 more" in console(result)


def test_foreign_text_stays_text_in_every_output():
    result = report(finding("fail", "w1", message=HOSTILE, subject=HOSTILE, evidence={"excerpt": [HOSTILE]}))
    spelt_out = "{{ 7*7 }} <script>\\x1b[2J\\x00\\n# [a](http://b) | `c`"
    assert json.loads(as_json(result))["findings"][0]["message"] == HOSTILE
    assert f"      {spelt_out}" in console(result).splitlines()
    assert ET.fromstring(as_junit(result)).find(".//failure").get("message") == spelt_out
    assert r"7\*7 }} &lt;script&gt;" in as_markdown(result)
    assert r"\# \[a\](http://b) \| \`c\`" in as_markdown(result)


def test_secrets_are_hidden_in_every_output():
    url = "https://ci:PLANTED@mirror/kubelet"
    result = report(finding("fail", "w1", message=url, fix=url, subject=url, root=url, evidence={"url": url}))
    for text in (console(result), as_json(result), as_junit(result), as_markdown(result)):
        assert "PLANTED" not in text
        assert "mirror/kubelet" in text


def test_names_that_look_like_a_token_stay_readable():
    host, node, old, token = (f"{name}.internalcluster1" for name in ("Worker", "node01", "master", "abcdef"))
    said = f"{host.lower()} {node} {old} {token}"
    outcome = Outcome((host,), (finding("fail", host, message=said, subject=node),), names=(node, old))
    run = {"stage": "pre_scale", "seconds": 1, "limit": "", "collection_version": "1.0.0"}
    result = conclude(outcome, lambda host: Settings(), started=datetime.now(timezone.utc), **run)
    assert result.findings[0].subject == node
    for text in (console(result), as_json(result), as_junit(result), as_markdown(result).replace("\\", "")):
        assert said.replace(token, "abcdef.***") in text


@pytest.mark.parametrize(
    ("status", "cause", "sentence"),
    [
        ("skip", "no_image", "Pods were not tried on w1, w2; set scaleguard_smoke_image to try them. "),
        ("warn", "pods_stuck", "Pods were not tried on w1, w2; set scaleguard_smoke_image to try them. "),
        ("skip", "check_mode", "Pods were not tried on w1, w2, as none is created in check mode. "),
        ("pass", "", ""),
    ],
)
def test_the_summary_says_where_pods_were_not_tried(status, cause, sentence):
    last = console(report(finding(status, "w1", "w2", check="node.smoke", cause=cause))).splitlines()[-1]
    assert last.partition(". ")[2] == f"{sentence}Nothing was changed."


def test_junit_fails_where_the_gate_does():
    findings = (
        finding("fail", "w1", "w2"),
        finding("unknown"),
        finding("warn", "w1", message="odd"),
        finding("skip", "w2", message="no"),
    )
    counts = [
        {
            name: ET.fromstring(as_junit(report(*findings, strict=strict))).get(name)
            for name in ("failures", "errors", "skipped")
        }
        for strict in (False, True)
    ]
    assert counts == [
        {"failures": "2", "errors": "1", "skipped": "1"},
        {"failures": "3", "errors": "1", "skipped": "1"},
    ]


def test_a_full_disk_is_a_clear_error_and_leaves_no_half_file(tmp_path, monkeypatch):
    def fill(path, text, encoding):
        path.write_bytes(b"{")
        Path("/dev/full").write_bytes(text.encode(encoding))

    monkeypatch.setattr(Path, "write_text", fill)
    with pytest.raises(InputError, match=r"pre_scale\.json cannot be written: No space left"):
        write_reports(report(), str(tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_runs_that_write_at_once_show_only_whole_files(tmp_path):
    def write_and_read(number):
        write_reports(report(finding("fail", message=str(number) * 10**4)), str(tmp_path))
        return json.loads((tmp_path / "pre_scale.json").read_text())["findings"][0]["message"]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(10))) <= {str(number) * 10**4 for number in range(10)}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pre_scale.json", "pre_scale.md", "pre_scale.xml"]


def test_markdown_shows_a_root_cause_once_as_the_console_does():
    down = [
        finding("fail", "w1", subject=name, message=f"{name} is gone", root="down") for name in ("runc", "cni", "etcd")
    ]
    problems = as_markdown(report(*down))
    assert ("runc is gone" in problems, "cni is gone" in problems, "- Likewise: cni, etcd" in problems) == (
        True,
        False,
        True,
    )

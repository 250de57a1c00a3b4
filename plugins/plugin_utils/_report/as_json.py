# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report for programs, in format 1. docs/report.schema.json describes it."""

from __future__ import annotations

import json

from ...module_utils._core.findings import Status
from ...module_utils._core.records import to_plain
from .._engine.settings import SUMMARY
from .model import Report, Verdict

FORMAT = 1


def as_json(report: Report) -> str:
    document = {
        "format": FORMAT,
        "stage": report.stage,
        "verdict": report.verdict.value,
        "started": report.started.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "seconds": round(report.seconds, 2),
        "limit": report.limit or None,
        "collection_version": report.collection_version,
        "kubespray": None,
        "cluster": None,
        **report.outcome.about,
        "hosts": {host: _host(report, host) for host in report.hosts},
        "findings": to_plain(report.findings),
    }
    return json.dumps(document, indent=2) + "\n"


def _host(report: Report, host: str) -> dict[str, str]:
    result = report.outcome.results.get(host)
    more = {"result": result.name, **({"task": result.task} if result.task else {})} if result else {}
    return {"verdict": report.hosts[host].value, **more}


def stats(*reports: Report) -> dict[str, object]:
    """What a task returns to publish the summaries, as set_stats does."""
    summaries = {report.stage: summary(report) for report in reports}
    return {"ansible_stats": {"data": {SUMMARY: summaries}, "per_host": False, "aggregate": True}}


def summary(report: Report) -> dict[str, object]:
    """The few values that a workflow decides by."""
    return {
        "verdict": report.verdict.value,
        "passed_hosts": [host for host, verdict in report.hosts.items() if verdict is not Verdict.FAIL],
        "failed_hosts": report.failed_hosts,
        "blocking_checks": sorted({finding.check for finding in report.blocking}),
        "counts": {status.value: report.count(status) for status in Status},
    }

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report for programs, in format 1. docs/report.schema.json describes it."""

from __future__ import annotations

import json

from ...module_utils._core.findings import Status
from ...module_utils._core.records import to_plain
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
        "hosts": {host: {"verdict": verdict.value} for host, verdict in report.hosts.items()},
        "findings": to_plain(report.findings),
    }
    return json.dumps(document, indent=2) + "\n"


def summary(report: Report) -> dict[str, object]:
    """The few values that a workflow decides by."""
    return {
        "verdict": report.verdict.value,
        "passed_hosts": [host for host, verdict in report.hosts.items() if verdict is not Verdict.FAIL],
        "failed_hosts": report.failed_hosts,
        "blocking_checks": sorted({finding.check for finding in report.blocking}),
        "counts": {status.value: report.count(status) for status in Status},
    }

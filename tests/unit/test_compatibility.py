"""What was released keeps working.

report.json is from a run of pre_scale on the loopback bed, cut to a few findings, and with kubespray's path replaced.
"""

import json
from datetime import datetime, timezone

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Finding
from ansible_collections.scaleguard.kube.plugins.module_utils._core.records import from_plain
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.checks import check_ids
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import VARIABLES, Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report import metrics as textfile
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.as_json import as_json
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.model import Outcome, conclude
from tests.lab import alert_rules
from tests.lab.reports import Report
from tests.lab.state import CHECKOUT

RELEASED = CHECKOUT / "tests/fixtures/released"
NAMES = yaml.safe_load((RELEASED / "names.yml").read_text())
REPORT = json.loads((RELEASED / "report.json").read_text())


def metrics():
    return textfile._HELP  # noqa: SLF001 - a metric is written only if it is in there


@pytest.mark.parametrize(
    ("kind", "today"),
    [("checks", check_ids), ("variables", lambda: VARIABLES), ("metrics", metrics), ("alerts", alert_rules.rules)],
)
def test_no_released_name_is_gone(kind, today):
    assert set(NAMES[kind]).difference(today()) == set()


def test_a_released_report_meets_the_schema():
    assert Report(REPORT).verdict == "fail"


def test_the_same_findings_still_give_each_released_key_its_value():
    findings = tuple(from_plain(Finding, each) for each in REPORT["findings"])
    outcome = Outcome(tuple(REPORT["hosts"]), findings, {name: REPORT[name] for name in ("kubespray", "cluster")})
    started = datetime.strptime(REPORT["started"], "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=timezone.utc)
    run = {name: REPORT[name] for name in ("stage", "seconds", "limit", "collection_version")}
    today = json.loads(as_json(conclude(outcome, lambda host: Settings(), started=started, **run)))
    assert without_additions(today, REPORT) == REPORT


def without_additions(new, old):
    if isinstance(old, dict):
        return {key: without_additions(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(old, list):
        return [without_additions(*pair) for pair in zip(new, old, strict=True)]
    return new

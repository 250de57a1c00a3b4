import re

import pytest
import yaml

from tests.lab import alert_rules
from tests.lab.collection import COLLECTION
from tests.lab.state import CHECKOUT

RULES = alert_rules.rules()


def test_the_prometheus_rule_is_the_rule_file():
    written = alert_rules.PROMETHEUS_RULE.read_text()
    assert written == alert_rules.prometheus_rule(), "run make docs"
    assert yaml.safe_load(written)["spec"] == yaml.safe_load(alert_rules.RULE_FILE.read_text())


def test_the_runbook_has_an_entry_for_each_alert_and_no_other():
    runbook = (CHECKOUT / "docs/alerts.md").read_text().partition("\n## Runbook\n")[2]
    links = [f"docs/alerts.md#{heading.lower()}" for heading in re.findall(r"(?m)^### (\w+)$", runbook)]
    assert links == [rule["annotations"]["runbook"] for rule in RULES.values()]


@pytest.mark.parametrize(
    "group", yaml.safe_load(alert_rules.RULE_FILE.read_text())["groups"], ids=lambda it: it["name"]
)
def test_each_source_has_one_alert_for_its_silence(group):
    (silent,) = (rule["alert"] for rule in group["rules"] if rule["alert"].endswith("Silent"))
    assert {rule["annotations"]["silence_alert"] for rule in group["rules"] if rule["alert"] != silent} == {silent}


def test_each_runbook_url_leads_to_that_entry_where_the_manual_installs_the_collection():
    installed = f"file:///usr/share/ansible/collections/{COLLECTION}"
    urls = [rule["annotations"]["runbook_url"] for rule in RULES.values()]
    assert urls == [f"{installed}/{rule['annotations']['runbook']}" for rule in RULES.values()]

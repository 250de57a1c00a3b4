from datetime import datetime, timezone

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Finding, Status
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.model import NODES, Watch
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.missing import missing
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.metrics import NAMED, write_textfile
from ansible_collections.scaleguard.kube.plugins.plugin_utils._report.model import Outcome, conclude

COMPLETED = "scaleguard_join_watch_last_completed_timestamp_seconds"
PROBLEM = "scaleguard_join_problem"
FINDINGS = "scaleguard_join_findings"
READ = Watch()


def unread(check):
    return Finding(check, Status.UNKNOWN, "timeout", message="a list could not be read", fix="wait")


def fault(check, name, status=Status.FAIL):
    return Finding(check, status, "x", message=name, fix="mend it", evidence={"kind": "Machine", "name": name})


def names(metrics):
    return sorted(labels.partition(',name="')[2].partition('"')[0] for labels in metrics.get(PROBLEM, ()))


@pytest.fixture
def write(tmp_path):
    def write(hosts=(), *, watch=READ, at=1000, found=(), **settings):
        """Returns each metric's samples, by their labels."""
        report = conclude(
            Outcome(tuple(hosts), (*missing(watch, 300, 1, hosts), *found) if watch else ()),
            lambda _host: Settings(**settings),
            stage="join_watch",
            started=datetime.fromtimestamp(at, timezone.utc),
            seconds=2,
            limit="",
            collection_version="1.0.0",
        )
        write_textfile(tmp_path / "prod.prom", report, watch)
        metrics = {}
        for line in (tmp_path / "prod.prom").read_text().splitlines():
            if not line.startswith("#"):
                series, _space, value = line.rpartition(" ")
                name, _brace, labels = series.partition("{")
                assert labels not in metrics.setdefault(name, {})
                metrics[name][labels] = float(value)
        return metrics

    return write


def test_a_thousand_missing_hosts_make_few_series_and_are_all_counted(write):
    problems = write([f"w{number}" for number in range(1000)])[PROBLEM]
    assert (len(problems), sum(problems.values())) == (NAMED + 1, 1000)


def test_a_name_stays_text(write):
    (labels,) = write(['a"} 1\nb\\{{ x }}'])[PROBLEM]
    assert r'name="a\"} 1\\nb\\{{ x }}"' in labels


def test_a_skipped_check_raises_no_alert(write):
    assert PROBLEM not in write(["w1"], skip=frozenset({"join.missing"}))


@pytest.mark.parametrize("blind", [None, Watch(unread={NODES: Failure("forbidden", "403")})])
def test_only_a_pass_that_read_the_nodes_is_completed_and_resolves_alerts(write, blind):
    assert list(write(watch=blind)[COMPLETED].values()) == [0]
    first, second, third = write(["w1"], at=2000), write(watch=blind, at=3000), write(at=4000)
    assert [list(each[COMPLETED].values()) for each in (first, second, third)] == [[2002], [2002], [4002]]
    assert second[PROBLEM] == first[PROBLEM]
    assert PROBLEM not in third


def test_warn_only_does_not_hide_that_a_check_is_blind(write):
    counts = write(found=[unread("join.token")], warn_only=frozenset({"join.token"}))[FINDINGS]
    assert {labels: count for labels, count in counts.items() if count} == {
        'watch="prod",check="join.token",status="unknown"}': 1
    }


@pytest.mark.parametrize("warn_only", [frozenset(), frozenset({"join.missing"})])
def test_a_blind_check_keeps_its_problems_until_it_sees_again(write, warn_only):
    write(
        ["w1"], found=[*(fault("join.missing", name) for name in "ab"), fault("join.stuck", "c")], warn_only=warn_only
    )
    blind = [unread("join.missing"), fault("join.missing", "b")]
    assert [names(write(found=blind, warn_only=warn_only)) for _pass in range(2)] == [["a", "b"]] * 2
    assert names(write(warn_only=warn_only)) == []


def test_a_rule_that_cannot_be_parsed_keeps_no_other_rules_problem(write):
    write(found=[fault("alert.series", "a")])
    assert names(write(found=[fault("alert.series", "b", Status.UNKNOWN)])) == []


def test_kept_problems_are_bounded(write):
    for batch in "ab":
        found = [fault("join.stuck", f"{batch}{number}") for number in range(NAMED)]
        metrics = write(found=[unread("join.stuck"), *found])
    assert len(metrics[PROBLEM]) == NAMED + 1

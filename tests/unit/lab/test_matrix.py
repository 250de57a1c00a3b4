"""The matrix's own judgement: a mistake here would hide a miss."""

import json
from dataclasses import replace

import pytest

from tests.lab.matrix import results, schedule, table, transcript
from tests.lab.matrix.case import broken, fingerprint, odd
from tests.lab.matrix.cases import CASES, HOSTS
from tests.lab.matrix.comparison import Outcome, Row
from tests.lab.matrix.results import Half, Run

SHARED_OUTPUT = """
TASK [kubernetes/preinstall : Look for a resolver] *****
Friday 25 December 2026  13:40:00 +0000 (0:00:00.100)       0:00:05.000 *******
fatal: [w1]: FAILED! => {}
...ignoring
fatal: [w10]: FAILED! => {}
...ignoring

TASK [container-engine/runc : Download_file | Download item] *****
Friday 25 December 2026  13:40:55 +0000 (0:00:55.000)       0:01:00.000 *******
fatal: [w1]: FAILED! => {}

TASK [download : Extract] *****
Friday 25 December 2026  13:41:04 +0000 (0:00:09.500)       0:01:09.500 *******
fatal: [w2 -> cp1(10.77.0.10)]: UNREACHABLE! => {}

PLAY RECAP *****
w1      : ok=40 changed=9 unreachable=0    failed=1    skipped=3 rescued=0 ignored=1
w10     : ok=90 changed=9 unreachable=0    failed=0    skipped=3 rescued=0 ignored=1
w2      : ok=41 changed=9 unreachable=1    failed=0    skipped=3 rescued=0 ignored=0
"""
RUN = Run("", "w1", 1, "", exit_code=0, seconds=1, controller_cpu_seconds=1, load=0, output="")


@broken("artifact.file", "not_found")
def fault(new):
    new.set(github_url="a")


@odd("network.mtu", "differs")
def oddity(new):
    new.set(github_url="b")


def gate(status, check="artifact.file", cause="not_found", hosts=("w1",)):
    report = json.dumps({"findings": [{"status": status, "check": check, "cause": cause, "hosts": hosts}]})
    return replace(RUN, exit_code=2 if status in ("fail", "unknown") else 0, report=report)


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("w1", transcript.Stop("Download_file | Download item", 69.5)),
        ("w2", transcript.Stop("Extract", None)),
        ("w10", None),
    ],
)
def test_transcript_tells_where_each_host_stopped(host, expected):
    assert transcript.stop(SHARED_OUTPUT, host) == expected


FAILED = replace(RUN, exit_code=2)
SHARED = replace(FAILED, hosts_in_run=3, output=SHARED_OUTPUT)


@pytest.mark.parametrize(
    ("case", "scale", "pre_scale", "expected"),
    [
        (fault, FAILED, gate("fail"), Outcome.AGREES),
        (fault, SHARED, gate("fail", hosts=()), Outcome.AGREES),
        (fault, replace(RUN, node_defect="NotReady"), gate("fail"), Outcome.AGREES),
        (fault, replace(RUN, node_defect="NotReady"), gate("warn"), Outcome.MISS),
        (fault, RUN, gate("fail"), Outcome.FALSE_ALARM),
        (fault, RUN, gate("pass"), Outcome.OTHER_CASE),
        (fault, FAILED, gate("fail", cause="dns"), Outcome.OTHER_REASON),
        (fault, FAILED, gate("fail", hosts=("w2",)), Outcome.OTHER_REASON),
        (fault, FAILED, FAILED, Outcome.OTHER_REASON),
        (fault, None, gate("fail"), Outcome.NOT_RUN),
        (oddity, replace(SHARED, host="w10"), gate("warn", "network.mtu", "differs"), Outcome.AGREES),
        (oddity, RUN, gate("pass"), Outcome.OTHER_REASON),
        (oddity, RUN, gate("unknown"), Outcome.FALSE_ALARM),
    ],
)
def test_outcome(case, scale, pre_scale, expected):
    assert Row(case, scale, pre_scale).outcome is expected


def test_the_table_has_equal_results_in_one_row_and_marks_a_miss():
    works = Row(oddity, RUN, gate("warn", "network.mtu", "differs"))
    rows = [Row(fault, SHARED, gate("fail")), works, works, Row(fault, FAILED, gate("pass"))]
    assert table.render(rows).splitlines()[-3:] == [
        r'| `fault` | fails at "Download_file \| Download item" | fail: `artifact.file` not_found |',
        "| `oddity`, `oddity` | succeeds; the node works | warn: `network.mtu` differs |",
        "| `fault` (**miss**) | exits with 2 | pass |",
    ]


def test_a_host_in_a_shared_run_is_timed_to_its_own_failure():
    assert table.took(SHARED) == "after 70 s (3 hosts, load 0)"


def test_result_outlives_new_wording_and_expectations_but_not_a_new_set_up(monkeypatch, tmp_path):
    monkeypatch.setenv("SCALEGUARD_STATE", str(tmp_path))
    run = replace(RUN, definition=fingerprint([fault]))
    results.save(Half.SCALE, [fault], run)

    def reworded(new):
        """Other words."""
        new.set(github_url="a")

    assert results.load(Half.SCALE, [replace(fault, set_up=reworded, cause="dns")]) == run
    assert results.load(Half.SCALE, [replace(fault, set_up=oddity.set_up)]) is None


def test_resumed_matrix_runs_only_what_lacks_a_result(monkeypatch, tmp_path):
    monkeypatch.setenv("SCALEGUARD_STATE", str(tmp_path))
    cases = [case for case in CASES if case.name in ("file_missing", "mirror_untrusted", "checksum_wrong")]
    done = HOSTS["file_missing"]
    results.save(Half.SCALE, done, replace(RUN, definition=fingerprint(done)))

    assert [str(job) for job in schedule.jobs(cases, list(Half), again=False)] == [
        "pre_scale: file_missing",
        "pre_scale: mirror_untrusted",
        "pre_scale: checksum_wrong",
        "scale: mirror_untrusted, checksum_wrong",
    ]

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A pass of join_watch, or a run with scaleguard_as_new, as metrics for node-exporter's textfile collector."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ...module_utils._core.findings import BLOCKED, Finding, Status
from ...module_utils._core.wording import printable
from ...module_utils._kube.watch.model import NODE_CLAIM, NODES, Watch, resource
from .._engine.checks import check_ids
from .files import write_atomically
from .model import Report, Verdict

_CHECKS = tuple(each for each in check_ids() if each.startswith(("cluster.health", "join.", "alert.")))

NAMED = 50
"""The most series of one check, status and kind that name their problem. The rest are counted in one more."""

_LONGEST = 253
_PROBLEM = "scaleguard_join_problem"
_FINDINGS = "scaleguard_join_findings"
_KARPENTER = "scaleguard_join_karpenter_installed"
_COMPLETED = "scaleguard_join_watch_last_completed_timestamp_seconds"
_STARTED = "scaleguard_join_watch_last_started_timestamp_seconds"
_DURATION = "scaleguard_join_watch_duration_seconds"
_VERDICT = "scaleguard_as_new_verdict"
_BLOCKING = "scaleguard_as_new_blocking_findings"
_ENDED = "scaleguard_as_new_last_run_timestamp_seconds"
_TOOK = "scaleguard_as_new_duration_seconds"
_OF_AS_NEW = (_VERDICT, _BLOCKING, _ENDED, _TOOK)
_HELP = {
    _PROBLEM: "Failures and warnings about this host, pool or object.",
    _FINDINGS: "Findings of the last pass that have this status.",
    _KARPENTER: "Whether the cluster serves Karpenter's API.",
    _COMPLETED: "When a pass last read the cluster; 0 if none has.",
    _STARTED: "When the last pass began, completed or not.",
    _DURATION: "How long the last pass took.",
    _VERDICT: "1 for the verdict of the last run with scaleguard_as_new, and 0 for the others.",
    _BLOCKING: "Findings of this check that made that run fail.",
    _ENDED: "When that run ended, whatever its verdict.",
    _TOOK: "How long that run took.",
}

Sample = tuple[str, dict[str, str], float]


def write_textfile(path: Path, report: Report, watch: Watch | None) -> None:
    as_lines = partial(_as_lines, path)
    lines = as_lines(_of_any_pass(report))
    if watch and watch.has_read(NODES):
        lines += as_lines(_of_completed_pass(report, watch))
        lines += _unrefuted(_earlier(path, (_PROBLEM,)), lines, report)
    else:  # knowing nothing, it must not resolve the alerts that are firing
        lines += _earlier(path, (_PROBLEM, _KARPENTER, _COMPLETED))
        lines += [] if any(line.startswith(_COMPLETED) for line in lines) else as_lines([(_COMPLETED, {}, 0)])
    _write(path, [*lines, *_earlier(path, _OF_AS_NEW)])


def write_as_new(path: Path, report: Report) -> None:
    """Where join_watch is given the same file, each keeps the other's metrics."""
    samples: list[Sample] = [(_VERDICT, {"verdict": each.value}, int(each is report.verdict)) for each in Verdict]
    blocking = Counter(each.check for each in report.blocking if each.cause != BLOCKED)
    samples += [(_BLOCKING, {"check": check}, count) for check, count in sorted(blocking.items())]
    samples += [(_ENDED, {}, report.started.timestamp() + report.seconds), (_TOOK, {}, report.seconds)]
    _write(path, [*_as_lines(path, samples), *_earlier(path, _HELP.keys() - _OF_AS_NEW)])


def _as_lines(path: Path, samples: Iterable[Sample]) -> list[str]:
    """The label `watch` is the file's name, so that one node-exporter can serve the files of several clusters."""
    return [_line(name, {"watch": path.stem, **labels}, value) for name, labels, value in samples]


def _write(path: Path, lines: list[str]) -> None:
    write_atomically({path: "".join(f"{line}\n" for name in _HELP for line in _family(name, lines))})


def _of_any_pass(report: Report) -> Iterator[Sample]:
    counts = Counter((each.check, _found_as(each)) for each in report.findings for _host in each.hosts or ("",))
    for check in dict.fromkeys((*_CHECKS, *(check for check, _status in counts))):
        for status in (Status.FAIL, Status.UNKNOWN, Status.WARN):
            yield _FINDINGS, {"check": check, "status": status.value}, counts[check, status]
    yield _STARTED, {}, report.started.timestamp()
    yield _DURATION, {}, report.seconds


def _of_completed_pass(report: Report, watch: Watch) -> Iterator[Sample]:
    yield _COMPLETED, {}, report.started.timestamp() + report.seconds
    yield _KARPENTER, {}, int(resource(NODE_CLAIM) not in watch.absent)
    groups: dict[tuple[str, str, str], Counter[tuple[str, str]]] = {}
    for each in report.findings:
        if each.check in _CHECKS and each.status in (Status.FAIL, Status.WARN) and "kind" in each.evidence:
            group = groups.setdefault((each.check, each.status.value, str(each.evidence["kind"])), Counter())
            group.update((name[:_LONGEST], each.cause) for name in each.hosts or (str(each.evidence["name"]),))
    for (check, status, kind), group in groups.items():
        problems = sorted(group.items())  # the same ones are named in each pass
        if rest := sum(count for _problem, count in problems[NAMED:]):
            problems[NAMED:] = [(("(others)", ""), rest)]
        for (name, cause), count in problems:
            yield _PROBLEM, {"check": check, "status": status, "kind": kind, "name": name, "cause": cause}, count


def _found_as(finding: Finding) -> Status:
    """Its status before scaleguard_warn_only lowered it."""
    return Status(finding.evidence.get("lowered_from", finding.status))


def _unrefuted(earlier: list[str], fresh: list[str], report: Report) -> list[str]:
    """The earlier problems of the checks that could not read everything, and so cannot tell that they are gone."""

    def series(line: str) -> str:
        return line.rpartition(" ")[0]

    def group(line: str) -> str:
        return line.partition(',name="')[0]

    # An unknown that has a kind is about one object that was read, such as a rule that cannot be parsed.
    blind = {
        f',check="{each.check}",'
        for each in report.findings
        if _found_as(each) is Status.UNKNOWN and "kind" not in each.evidence
    }
    written, sizes, kept = set(map(series, fresh)), Counter(map(group, fresh)), []
    for line in earlier:
        # The Nodes were read, and nothing else says whether a host has joined.
        in_doubt = any(check in line for check in blind) and ',kind="host",' not in line
        if in_doubt and series(line) not in written and sizes[group(line)] <= NAMED:
            sizes[group(line)] += 1
            kept.append(line)
    return kept


def _earlier(path: Path, names: Iterable[str]) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8", errors="replace").split("\n")
    except OSError:
        return []
    return [line for line in lines if line.partition("{")[0] in names]


def _family(name: str, lines: Iterable[str]) -> list[str]:
    own = [line for line in lines if line.partition("{")[0] == name]
    return [f"# HELP {name} {_HELP[name]}", f"# TYPE {name} gauge", *own] if own else []


def _line(name: str, labels: dict[str, str], value: float) -> str:
    def escaped(text: str) -> str:
        return printable(text).replace("\\", "\\\\").replace('"', '\\"')

    pairs = ",".join(f'{label}="{escaped(text)}"' for label, text in labels.items())
    return f"{name}{{{pairs}}} {round(value, 3)}"

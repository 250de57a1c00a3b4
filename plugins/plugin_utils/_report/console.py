# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The summary on the console: plain lines, the worst first, one root cause once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from ...module_utils._core.findings import Finding, Status
from ...module_utils._core.wording import printable, some
from .._ansible.controller import say
from .entries import Entry, entries, headline, tally
from .model import Report, Verdict

_INDENT = " " * 6
_SHOWN = 4
"""Of the findings of one entry; the report files have all."""


@dataclass(frozen=True)
class Line:
    text: str = ""
    status: Status | None = None
    """It gives the colour."""


def show(lines: Iterable[Line]) -> None:
    for status, alike in groupby(lines, lambda line: line.status):
        say("".join(f"{printable(line.text)}\n" for line in alike), status)


def console(report: Report) -> list[Line]:
    problems = [line for entry in entries(report) for line in _entry(entry)]
    lines = [Line(), _headline(report), *([Line(), *problems, Line()] if problems else []), Line(tally(report))]
    return lines + _afterwards(report, "Afterwards, verify with:", is_due=report.verdict is not Verdict.FAIL)


def results(report: Report) -> list[Line]:
    """What became of each host. The findings have been shown by the stages that made them."""
    width = max(map(len, report.outcome.results), default=0)
    lines = [Line(), _headline(report)]
    for host, result in report.outcome.results.items():
        lines.append(Line(f"{_INDENT}{host:<{width}}  {result.text}", Status(report.hosts[host].value)))
    lines += [] if report.outcome.results else [Line(report.outcome.changes)]
    return lines + _afterwards(report, "This tells how far each node got:", is_due=True)


def _headline(report: Report) -> Line:
    return Line(headline(report), Status(report.verdict.value))


def _afterwards(report: Report, title: str, *, is_due: bool) -> list[Line]:
    commands = [Line(_INDENT + command) for command in report.outcome.afterwards]
    return [Line(), Line(title), *commands] if commands and is_due else []


def _entry(entry: Entry) -> Iterator[Line]:
    lead = entry.lead
    yield Line(f"{lead.status.name:<5} {lead.check:<15} {some(entry.hosts or entry.places)}", lead.status)
    yield from (Line(_INDENT + line) for line in _details(entry))


def _details(entry: Entry) -> Iterator[str]:
    shown, others = entry.folded(_SHOWN)
    for finding, following in zip(shown, (*shown[1:], None), strict=True):
        yield from _finding(finding, entry)
        if finding.fix and (following is None or following.fix != finding.fix):
            yield from f"fix: {finding.fix}".split("\n")
    if others:
        yield f"likewise: {some(others, 8)}"
    if entry.blocked:
        yield f"so not checked: {some(entry.blocked, 8)}"


def _finding(finding: Finding, entry: Entry) -> Iterator[str]:
    whose = f"{some(finding.hosts)}: " if finding.hosts and set(finding.hosts) != set(entry.hosts) else ""
    yield whose + finding.message
    excerpt = finding.evidence.get("excerpt")
    if isinstance(excerpt, list):
        yield from (f"  | {line}" for line in excerpt)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The summary on the console: plain lines, the worst first, one root cause once."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.findings import Finding
from ...module_utils._core.wording import printable, some
from .entries import Entry, entries, headline, tally
from .model import Report, Verdict

_INDENT = " " * 6
_SHOWN = 4
"""Of the findings of one entry; the report files have all."""


def console(report: Report) -> str:
    problems = [line for entry in entries(report) for line in _entry(entry)]
    lines = ["", headline(report), *(["", *problems, ""] if problems else []), tally(report), ""]
    if report.outcome.afterwards and report.verdict is not Verdict.FAIL:
        lines += ["Afterwards, verify with:", *(_INDENT + command for command in report.outcome.afterwards), ""]
    return "\n".join(map(printable, lines))


def _entry(entry: Entry) -> Iterator[str]:
    lead = entry.lead
    yield f"{lead.status.name:<5} {lead.check:<15} {some(entry.hosts or entry.places)}"
    shown, rest = (
        (entry.findings[:1], entry.findings[1:]) if lead.root else (entry.findings[:_SHOWN], entry.findings[_SHOWN:])
    )
    for finding, following in zip(shown, (*shown[1:], None), strict=True):
        yield from (_INDENT + line for line in _finding(finding, entry))
        if finding.fix and (following is None or following.fix != finding.fix):
            yield from (_INDENT + line for line in f"fix: {finding.fix}".split("\n"))
    subjects = [_name(each, lead) for each in rest if each.subject != lead.subject or not lead.root]
    if subjects:
        yield f"{_INDENT}likewise: {some(tuple(dict.fromkeys(subjects)), 8)}"
    if entry.blocked:
        yield f"{_INDENT}so not checked: {some(entry.blocked, 8)}"


def _name(finding: Finding, lead: Finding) -> str:
    """Of a finding that is not shown. Another family's subjects would say nothing beside the lead."""
    is_kin = finding.check.partition(".")[0] == lead.check.partition(".")[0]
    own = finding.subject or (some(finding.hosts) if finding.check == lead.check else "")
    return own if own and is_kin else finding.check


def _finding(finding: Finding, entry: Entry) -> Iterator[str]:
    whose = f"{some(finding.hosts)}: " if finding.hosts and set(finding.hosts) != set(entry.hosts) else ""
    yield whose + finding.message
    excerpt = finding.evidence.get("excerpt")
    if isinstance(excerpt, list):
        yield from (f"  | {line}" for line in excerpt)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report for a merge request or a job summary."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._core.findings import Status
from ...module_utils._core.wording import printable, some
from .entries import Entry, entries, headline, tally
from .model import Report

# An underscore inside a word is no emphasis, and variable names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")


def as_markdown(report: Report) -> str:
    lines = [f"# {_text(headline(report))}", "", _text(tally(report)), ""]
    if results := report.outcome.results:
        rows = (
            f"| {_text(host)} | {report.hosts[host].value} | {_text(each.text)} |" for host, each in results.items()
        )
        lines += ["| host | verdict | result |", "|---|---|---|", *rows, ""]
    for entry in entries(report):
        lines += [*_entry(report, entry), ""]
    rest = [each for each in report.findings if each.status in (Status.PASS, Status.SKIP)]
    if rest:
        lines += [
            "## Passed and skipped",
            "",
            "| status | check | hosts | subject | message |",
            "|---|---|---|---|---|",
        ]
        for each in rest:
            cells = (each.status.value, each.check, some(each.hosts) or report.place(each), each.subject, each.message)
            lines.append(f"| {' | '.join(map(_text, cells))} |")
    return "\n".join(lines).rstrip() + "\n"


def _entry(report: Report, entry: Entry) -> Iterator[str]:
    yield f"## {entry.lead.status.name} {_text(entry.lead.check)}: {_text(some(entry.hosts or entry.places))}"
    yield ""
    shown, others = entry.folded(len(entry.findings))
    for finding in shown:
        yield f"- **{_text(some(finding.hosts, 20) or report.place(finding))}**: {_text(finding.message)}"
        excerpt = finding.evidence.get("excerpt")
        yield from (f"  - seen: {_text(str(line))}" for line in (excerpt if isinstance(excerpt, list) else ()))
        if finding.fix:
            yield f"  - fix: {'<br>'.join(map(_text, finding.fix.splitlines()))}"
    if others:
        yield f"- Likewise: {_text(', '.join(others))}"
    if entry.blocked:
        yield f"- So not checked: {_text(', '.join(entry.blocked))}"


def _text(text: str) -> str:
    """Text from hosts and servers, with nothing left in it that Markdown or HTML would act on."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

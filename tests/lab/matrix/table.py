"""The results as Markdown, and their place in docs/matrix.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tests.lab.hosts import Shape
from tests.lab.matrix import transcript
from tests.lab.matrix.comparison import Outcome, Row
from tests.lab.matrix.results import Run
from tests.lab.matrix.said import Said
from tests.lab.state import CHECKOUT

PAGE = CHECKOUT / "docs/matrix.md"
_CLUSTERS = {
    Shape.SINGLE: "One control plane",
    Shape.LOCAL_PROXY: "Three control planes, with the local proxy",
    Shape.LOAD_BALANCER: "Three control planes, with a load balancer",
}
_BEGIN, _END = "<!-- `make matrix-table` writes from here -->\n", "<!-- to here -->\n"


class Line(NamedTuple):
    """What the page says of one case."""

    case: str
    shape: Shape
    scale: str
    pre_scale: str
    outcome: Outcome


def write(rows: Sequence[Row]) -> None:
    insert(PAGE, render(rows))


def insert(page: Path, text: str) -> None:
    before, rest = page.read_text().split(_BEGIN)
    page.write_text(f"{before}{_BEGIN}\n{text}\n{_END}{rest.split(_END)[1]}")


def render(rows: Sequence[Row]) -> str:
    """It shows no times: runs share the machine, so those say nothing of either playbook's speed."""
    return f"{totals(rows)}\n{tables([_line(row) for row in rows])}"


def tables(lines: Sequence[Line]) -> str:
    """One for each shape of cluster. Cases with the same results share a row, and only a disagreement is marked."""
    text = ""
    for shape, title in _CLUSTERS.items():
        alike: dict[tuple[str, str], list[str]] = {}
        for line in lines:
            if line.shape is shape:
                mark = "" if line.outcome is Outcome.AGREES else f" (**{line.outcome.value}**)"
                alike.setdefault((line.scale, line.pre_scale), []).append(f"`{line.case}`{mark}")
        if alike:
            text += f"\n### {title}\n\n| case | scale.yml | pre_scale |\n|---|---|---|\n"
        for results, cases in alike.items():
            text += "| " + " | ".join(cell.replace("|", r"\|") for cell in (", ".join(cases), *results)) + " |\n"
    return text


def totals(rows: Sequence[Row]) -> str:
    counts = Counter(row.outcome for row in rows)
    always = (Outcome.AGREES, Outcome.MISS, Outcome.FALSE_ALARM)
    parts = [f"{outcome.value}: {counts[outcome]}" for outcome in Outcome if counts[outcome] or outcome in always]
    faults = sum(row.case.is_broken for row in rows)
    three = sum(row.case.shape is not Shape.SINGLE for row in rows)
    cases = f"{faults} broken cases and {len(rows) - faults} that should work, {three} of all on three control planes"
    return f"{cases}. {'; '.join(parts).capitalize()}."


def _line(row: Row) -> Line:
    scale, pre_scale = did(row.scale) if row.scale else "", said(row.pre_scale) if row.pre_scale else ""
    return Line(row.case.name, row.case.shape, scale, pre_scale, row.outcome)


def did(scale: Run) -> str:
    failures = Said.about(scale.host, scale.report).failures if scale.report else ()
    afterwards = f"; post_scale: {_listed(failures)}" if failures else ""
    if stop := transcript.stop(scale.output, scale.host):
        return f'fails at "{stop.task}"{afterwards}'
    if scale.exit_code and scale.hosts_in_run == 1:
        return f"exits with {scale.exit_code}"
    return f"succeeds; {scale.node_defect or 'the node works'}{afterwards}"


def said(pre_scale: Run) -> str:
    if not pre_scale.report:
        return f"exits with {pre_scale.exit_code}, and writes no report"
    return in_words(Said.about(pre_scale.host, pre_scale.report))


def in_words(found: Said) -> str:
    if found.failures:
        return f"fail: {_listed(found.failures)}"
    if found.unknowns:
        return f"unknown: {_listed(found.unknowns)}"
    return f"warn: {_listed(found.warnings)}" if found.warnings else "pass"


def _listed(findings: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"`{check}` {cause}" for check, cause in sorted(findings))


def took(run: Run) -> str:
    stop = transcript.stop(run.output, run.host)
    detail = f"{run.hosts_in_run} hosts" if run.hosts_in_run > 1 else f"{run.controller_cpu_seconds:.1f} s of CPU"
    return f"after {(stop and stop.seconds) or run.seconds:.0f} s ({detail}, load {run.load:.0f})"

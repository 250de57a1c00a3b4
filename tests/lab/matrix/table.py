"""The results as Markdown, and their place in docs/matrix.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from tests.lab.hosts import Shape
from tests.lab.matrix import transcript
from tests.lab.matrix.comparison import Outcome, Row
from tests.lab.matrix.results import Run
from tests.lab.matrix.said import Said
from tests.lab.state import CHECKOUT

PAGE = CHECKOUT / "docs/matrix.md"
_CLUSTERS = {
    Shape.SINGLE: "",
    Shape.LOCAL_PROXY: "*Three, local proxy.* ",
    Shape.LOAD_BALANCER: "*Three, load balancer.* ",
}
_BEGIN, _END = "<!-- `make matrix-table` writes from here -->\n", "<!-- to here -->\n"


def write(rows: Sequence[Row]) -> None:
    insert(PAGE, render(rows))


def insert(page: Path, text: str) -> None:
    before, rest = page.read_text().split(_BEGIN)
    page.write_text(f"{before}{_BEGIN}\n{text}\n{_END}{rest.split(_END)[1]}")


def render(rows: Sequence[Row]) -> str:
    lines = [totals(rows)]
    if runs := [run for row in rows for run in (row.scale, row.pre_scale) if run]:
        loads = sorted(run.load for run in runs)
        lines.append(f"The load average at the end of a run was between {loads[0]:.0f} and {loads[-1]:.0f}.")
    for title, is_broken in (("fault", True), ("oddity", False)):
        lines += ["", f"| case | {title} | scale.yml | after | pre_scale | after | outcome |", "|---" * 7 + "|"]
        lines += [_line(row) for row in rows if row.case.is_broken == is_broken]
    return "\n".join(lines) + "\n"


def totals(rows: Sequence[Row]) -> str:
    counts = Counter(row.outcome for row in rows)
    always = (Outcome.AGREES, Outcome.MISS, Outcome.FALSE_ALARM)
    parts = [f"{outcome.value}: {counts[outcome]}" for outcome in Outcome if counts[outcome] or outcome in always]
    faults = sum(row.case.is_broken for row in rows)
    three = sum(row.case.shape is not Shape.SINGLE for row in rows)
    cases = f"{faults} broken cases and {len(rows) - faults} that should work, {three} of all on three control planes"
    return f"{cases}. {'; '.join(parts).capitalize()}."


def _line(row: Row) -> str:
    cells = (
        f"`{row.case.name}`",
        _CLUSTERS[row.case.shape] + row.case.summary,
        *(did(row.scale) if row.scale else ("", "")),
        *((said(row.pre_scale), _time(row.pre_scale)) if row.pre_scale else ("", "")),
        row.outcome.value if row.outcome is Outcome.AGREES else f"**{row.outcome.value}**",
    )
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def did(scale: Run) -> tuple[str, str]:
    """What scale.yml did, and after how long."""
    failures = Said.about(scale.host, scale.report).failures if scale.report else ()
    afterwards = f"; post_scale: {_listed(failures)}" if failures else ""
    if stop := transcript.stop(scale.output, scale.host):
        return f'fails at "{stop.task}"{afterwards}', _time(scale, stop.seconds)
    if scale.exit_code and scale.hosts_in_run == 1:
        return f"exits with {scale.exit_code}", _time(scale)
    return f"succeeds; {scale.node_defect or 'the node works'}{afterwards}", _time(scale)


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


def _time(run: Run, seconds: float | None = None) -> str:
    detail = f"{run.hosts_in_run} hosts" if run.hosts_in_run > 1 else f"{run.controller_cpu_seconds:.1f}"
    return f"{seconds or run.seconds:.0f} s ({detail})".replace(" ", "&nbsp;")

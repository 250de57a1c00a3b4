"""The results as Markdown, and their place in docs/remove-matrix.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from tests.lab.matrix.comparison import Outcome
from tests.lab.matrix.removal import results
from tests.lab.matrix.removal.case import Case
from tests.lab.matrix.table import in_words, insert
from tests.lab.state import CHECKOUT

PAGE = CHECKOUT / "docs/remove-matrix.md"


def write(cases: Sequence[Case]) -> None:
    insert(PAGE, render(cases))


def render(cases: Sequence[Case]) -> str:
    counts = Counter(results.outcome(case, results.load(case)) for case in cases)
    always, faults = (Outcome.AGREES, Outcome.MISS, Outcome.FALSE_ALARM), sum(case.is_broken for case in cases)
    parts = "; ".join(f"{each.value}: {counts[each]}" for each in Outcome if counts[each] or each in always)
    lines = [f"{faults} broken cases and {len(cases) - faults} that should work. {parts.capitalize()}."]
    for title, is_broken in (("fault", True), ("oddity", False)):
        lines += ["", f"| case | {title} | remove-node.yml | pre_remove | outcome |", "|---" * 5 + "|"]
        lines += [_line(case) for case in cases if case.is_broken == is_broken]
    return "\n".join(lines) + "\n"


def _line(case: Case) -> str:
    result = results.load(case)
    outcome = results.outcome(case, result)
    halves = (result.harm or "succeeds; the workloads are back", in_words(result.said)) if result else ("", "")
    cells = (
        f"`{case.name}`",
        case.summary,
        *halves,
        outcome.value if outcome is Outcome.AGREES else f"**{outcome.value}**",
    )
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

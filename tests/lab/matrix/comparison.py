"""Whether the two halves of a case agree."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from tests.lab.matrix import transcript
from tests.lab.matrix.case import Case
from tests.lab.matrix.results import Run
from tests.lab.matrix.said import Said


class Outcome(Enum):
    AGREES = "agrees"
    MISS = "miss"
    FALSE_ALARM = "false alarm"
    OTHER_REASON = "not the expected finding"
    OTHER_CASE = "the case is not what it claims"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Row:
    case: Case
    scale: Run | None
    pre_scale: Run | None

    @property
    def outcome(self) -> Outcome:
        if not (self.scale and self.pre_scale):
            return Outcome.NOT_RUN
        works, blocks = _works(self.scale), self.pre_scale.exit_code != 0
        if works == blocks:
            return Outcome.FALSE_ALARM if blocks else Outcome.MISS
        if works == self.case.is_broken:
            return Outcome.OTHER_CASE
        is_named = _as_expected(self.case, self.pre_scale) and _named_afterwards(self.case, self.scale)
        return Outcome.AGREES if is_named else Outcome.OTHER_REASON


def _works(scale: Run) -> bool:
    # The exit code of a shared run may be another host's doing.
    ended_well = scale.exit_code == 0 if scale.hosts_in_run == 1 else not transcript.stop(scale.output, scale.host)
    return ended_well and not scale.node_defect


def _named_afterwards(case: Case, scale: Run) -> bool:
    failures = Said.about(scale.host, scale.report).failures if scale.report else ()
    return not case.afterwards or any(cause == case.afterwards for _check, cause in failures)


def _as_expected(case: Case, pre_scale: Run) -> bool:
    if not pre_scale.report:
        return False
    said = Said.about(pre_scale.host, pre_scale.report)
    if case.is_broken:
        return (case.check, case.cause) in said.failures
    return not case.check or (case.check, case.cause) in said.warnings

"""What the runs of a case left behind, kept in the state directory, and whether the two agree."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tests.lab.matrix.case import fingerprint_of
from tests.lab.matrix.comparison import Outcome
from tests.lab.matrix.removal.case import Case
from tests.lab.matrix.said import Said
from tests.lab.state import state_dir


@dataclass(frozen=True)
class Result:
    definition: str
    host: str
    hosts_in_run: int
    report: str
    check_seconds: float
    removal_seconds: float
    harm: str
    """Where remove-node.yml failed, or what was wrong after it; empty if all is well."""
    output: str

    @property
    def said(self) -> Said:
        return Said.about(self.host, self.report)


def save(case: Case, result: Result) -> None:
    _path(case).parent.mkdir(parents=True, exist_ok=True)
    _path(case).write_text(json.dumps(asdict(result), indent=1))


def load(case: Case) -> Result | None:
    """None also if the set-up has changed since."""
    result = Result(**json.loads(_path(case).read_text())) if _path(case).exists() else None
    return result if result and result.definition == fingerprint_of([case.set_up]) else None


def outcome(case: Case, result: Result | None) -> Outcome:
    if result is None:
        return Outcome.NOT_RUN
    said = result.said
    blocks = bool(said.failures or said.unknowns)
    if blocks != bool(result.harm):
        return Outcome.FALSE_ALARM if blocks else Outcome.MISS
    if blocks != case.is_broken:
        return Outcome.OTHER_CASE
    is_named = not case.check or (case.check, case.cause) in (said.failures if blocks else said.warnings)
    return Outcome.AGREES if is_named else Outcome.OTHER_REASON


def _path(case: Case) -> Path:
    return state_dir() / "matrix/removal" / f"{case.name}.json"

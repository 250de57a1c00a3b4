"""What the runs left behind, kept in the state directory: a folder for each half, a file for each host."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path

from tests.lab.matrix.case import Case, fingerprint
from tests.lab.state import state_dir


class Half(Enum):
    PRE_SCALE = "pre_scale"
    SCALE = "scale"


@dataclass(frozen=True)
class Run:
    """One playbook run, as it concerns one host. Times are those of the whole run."""

    definition: str
    host: str
    hosts_in_run: int
    started: str
    exit_code: int
    seconds: float
    controller_cpu_seconds: float
    load: float
    output: str
    node_defect: str = ""
    """Only after scale.yml."""
    report: str = ""
    """The JSON report of pre_scale; or of post_scale after scale.yml, where a case asks for that."""


def save(half: Half, cases: Sequence[Case], run: Run) -> None:
    path = _path(half, cases)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(asdict(run), indent=1))
    draft.replace(path)


def load(half: Half, cases: Sequence[Case]) -> Run | None:
    """The result for the host that has `cases`, unless their set-up has changed since."""
    path, definition = _path(half, cases), fingerprint(cases)
    if not path.exists():
        return None
    run = Run(**json.loads(path.read_text()))
    return run if run.definition == definition else None


def _path(half: Half, cases: Sequence[Case]) -> Path:
    return state_dir() / "matrix" / half.value / f"{cases[0].host}.json"

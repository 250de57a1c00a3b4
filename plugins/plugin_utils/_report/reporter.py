# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Makes and shows the report of a stage, also of one that could not start."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

import yaml

from ...module_utils._core.findings import Finding, Status, problem
from .._ansible.controller import option
from .._engine.faults import COMPLETED
from .._engine.settings import Settings
from .console import console, show
from .model import Outcome, Report, Verdict, conclude

_NOTHING_CHECKED = problem(
    Status.WARN, "not_checked", "every check was left out", fix="take some of them out of scaleguard_skip"
)


class Reporter:
    """The stage's time counts from its creation."""

    def __init__(self, stage: str) -> None:
        self._stage, self._started, self._clock = stage, datetime.now(timezone.utc), time.monotonic()

    def show(self, outcome: Outcome, settings: Callable[[str | None], Settings]) -> Report:
        report = self.report(outcome, settings)
        show(console(report))
        return report

    def report(self, outcome: Outcome, settings: Callable[[str | None], Settings]) -> Report:
        concluded = partial(
            conclude,
            settings=settings,
            stage=self._stage,
            started=self._started,
            seconds=time.monotonic() - self._clock,
            limit=str(option("subset") or ""),
            collection_version=_collection_version(),
        )
        report = concluded(outcome)
        left_out = any(each.cause == "by_user" for each in report.findings)
        if left_out and report.verdict is Verdict.PASS and not report.count(Status.PASS):
            return concluded(replace(outcome, findings=(*outcome.findings, COMPLETED.own(_NOTHING_CHECKED))))
        return report

    def refuse(self, finding: Finding) -> Report:
        return self.show(Outcome((), (finding,)), lambda _host: Settings())


def _collection_version() -> str:
    """An installed collection has a manifest, a checkout has galaxy.yml, and a copy may have neither."""
    top = Path(__file__).parents[3]
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((top / "MANIFEST.json").read_bytes())["collection_info"]["version"])
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        return str(yaml.safe_load((top / "galaxy.yml").read_bytes())["version"])
    return "unknown"

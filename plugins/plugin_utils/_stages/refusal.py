# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reports a stage that could not run, and replaces what an earlier run has left."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from ansible.errors import AnsibleError, AnsibleLookupError
from ansible.parsing.dataloader import DataLoader

from ...module_utils._core.errors import InputError
from ...module_utils._core.findings import Finding
from .._ansible.controller import variables_of_all
from .._ansible.variables import Variables
from .._engine.faults import bad_input
from .._report.files import write_reports
from .._report.model import Report
from .._report.reporter import Reporter
from .stage import Refusal, Stage, stage_named


def report_refusal(
    stage: Stage, reporter: Reporter, finding: Finding, refusal: Refusal
) -> tuple[Report, Mapping[str, object]]:
    """Also what the stage adds to the task's result."""
    stage.remove_old_reports(refusal.directory)
    report = reporter.refuse(finding)
    if refusal.directory:
        write_reports(report, refusal.directory)
    return report, stage.refused(report, refusal) if stage.refused else {}


def refuse(name: str, cause: str, message: str, fix: str, loader: DataLoader, given: Mapping[str, Any]) -> NoReturn:
    """End the run before its first play, which has the stage `name`.

    No host's variables are known yet, so only `group_vars/all` and those `given` can name the reports' directory.
    """
    with suppress(AnsibleError):
        given = {**variables_of_all(loader), **given}
    with suppress(InputError):
        stage, finding = stage_named(name), bad_input(message, fix=fix, cause=cause)
        report_refusal(stage, Reporter(stage.name), finding, Refusal(Variables(loader, given).attempt, {}))
    raise AnsibleLookupError(f"{message}; {fix}")

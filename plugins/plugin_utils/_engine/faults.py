# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Findings about the run itself. They are in no catalogue, so no setting can skip them or lower them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from ...module_utils._core.errors import InputError, located
from ...module_utils._core.findings import Declaration, Finding, Status, problem

Result = TypeVar("Result")

INPUT = Declaration(
    "run.input",
    "Every variable, file and option that the stage needs can be used.",
    "Correct what the finding names, and run again.",
)
ANSIBLE = Declaration(
    "run.ansible",
    "The private parts of Ansible that the collection uses work as it expects.",
    "Use an ansible-core that the collection was tested with, without the plugin or setting that changes that part.",
)
COMPLETED = Declaration(
    "run.completed",
    "The stage ran to its end, and checked each host that it was about.",
    "For `internal_error`, report the defect. Otherwise correct `--limit`, or take the check out of `scaleguard_skip`.",
)


def bad_input(message: str, *, fix: str = InputError.fix, cause: str = "bad_input") -> Finding:
    return INPUT.own(problem(Status.FAIL, cause, message, fix=fix, root=message))


def finding_of(error: Exception) -> Finding:
    if isinstance(error, InputError):
        return bad_input(str(error), fix=error.fix)
    message = f"the collection itself failed with {located(error)}"
    return COMPLETED.own(problem(Status.UNKNOWN, "internal_error", message, fix="report this defect", root=message))


def attempt(work: Callable[[], Result]) -> Result | Finding:
    """The result of `work`, or the finding that says why there is none."""
    try:
        return work()
    except Exception as error:  # noqa: BLE001 - the rest of the stage goes on
        return finding_of(error)


def blocked_by(fault: Finding, checks: Iterable[Declaration]) -> list[Finding]:
    return [fault, *(replace(check.blocked(fault), hosts=fault.hosts) for check in checks)]


def judged(work: Callable[[], Iterable[Finding]], *checks: Declaration) -> list[Finding]:
    """The findings of `work`. If it raises: why, and that `checks` could not be run."""
    findings = attempt(lambda: list(work()))
    return blocked_by(findings, checks) if isinstance(findings, Finding) else findings

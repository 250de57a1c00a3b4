# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Findings about the run itself. No setting can skip them or lower them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from ...module_utils._core.errors import InputError, located
from ...module_utils._core.findings import Declaration, Finding, Status, problem
from .._ansible.self_test import CORE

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


def unfit_ansible(broken: Sequence[str]) -> Finding:
    message = f"nothing was checked, as this Ansible (core {CORE}) does not work as expected: {'; '.join(broken)}"
    fix = "use an ansible-core and settings that docs/kubespray.md lists; if you do already, report this defect"
    if tuple(map(int, CORE.split(".")[:2])) < (2, 16):
        message = f"nothing was checked: ansible-core is {CORE}; expected 2.16 or later, and kubespray 2.24 or later"
        fix = "use such a kubespray, in a virtual environment with such an ansible-core"
    return ANSIBLE.own(problem(Status.UNKNOWN, "self_test", message, fix=fix))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a stage declares. The parameters of its functions are inputs, as those of a check are."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from typing import NewType

from ...module_utils._core.findings import Finding
from .._engine.checks import check_ids
from .._plan.kubespray.checkout import Kubespray
from .._report.files import remove_reports
from .._report.model import Outcome, Report

Findings = NewType("Findings", tuple[Finding, ...])
"""Of the stage's checks."""


@dataclass(frozen=True)
class Gate:
    """What the verdict does to the play."""

    stop: bool
    dropped: Sequence[str] = ()


@dataclass(frozen=True)
class Refusal:
    """What is known where a stage could not run, and so has no settings."""

    variable: Callable[[str], object]
    arguments: Mapping[str, object]
    """Those of the task."""

    @property
    def directory(self) -> str:
        return self.path("scaleguard_report_dir")

    def path(self, name: str) -> str:
        """Empty if that variable names none."""
        value = self.variable(name)
        return os.path.expanduser(value.strip()) if isinstance(value, str) else ""  # noqa: PTH111


@dataclass(frozen=True)
class Stage:
    name: str
    """Of its report, and of its folder in `_inputs`."""
    checks: tuple[str, ...]
    """Ids and globs, in the order in which equally grave findings are shown."""
    outcome: Callable[..., Outcome]
    """It may take `Findings`."""
    first: tuple[object, ...] = (Kubespray,)
    """The inputs without which nothing can be said. A fault in one is the stage's only finding."""
    last: tuple[object, ...] = ()
    """The inputs that `finish` needs, so that a fault in one is in the report."""
    finish: Callable[..., Mapping[str, object]] | None = None
    """It runs after the report, may take `Report` and `Gate`, and adds to the task's result."""
    refused: Callable[[Report, Refusal], Mapping[str, object]] | None = None
    """In its place where the stage could not run."""
    follow_up: Callable[..., Mapping[object, object]] | None = None
    """It may take the `Report` so far, and act on it. If it returns inputs, the checks run again with those."""
    prepares: tuple[tuple[Callable[..., object], Callable[..., object]], ...] = ()
    """The private modules that it will call first."""
    outdates: tuple[str, ...] = ()
    """The other stages whose old reports are removed at the start."""
    judges_failed_hosts: bool = False
    """Whether hosts that Ansible has taken out of the play, as for a broken connection variable, still count."""
    ignores_limit: bool = False

    @property
    def check_ids(self) -> list[str]:
        return list(dict.fromkeys(each for glob in self.checks for each in check_ids() if fnmatchcase(each, glob)))

    def remove_old_reports(self, directory: str) -> None:
        if directory:
            for name in (self.name, *self.outdates):
                remove_reports(name, directory)


def stage_named(name: str) -> Stage:
    """By the name of its file."""
    stage: Stage = import_module(f".{name}", __package__).STAGE
    return stage

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a stage declares. The parameters of its functions are inputs, as those of a check are."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NewType

from ...module_utils._core.findings import Finding
from .._engine.checks import check_ids
from .._plan.kubespray.checkout import Kubespray
from .._report.model import Outcome, Report

Findings = NewType("Findings", tuple[Finding, ...])
"""Of the stage's checks."""


@dataclass(frozen=True)
class Gate:
    """What the verdict does to the play."""

    stop: bool
    dropped: Sequence[str] = ()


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
    refused: Callable[[Report, str, Mapping[str, object]], Mapping[str, object]] | None = None
    """In its place where the stage could not run. It takes the report, their directory and the task's arguments."""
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

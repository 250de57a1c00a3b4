# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a rehearsal finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from .values import Fault


class Runs(IntEnum):
    NO = 0
    POSSIBLY = 1
    CERTAINLY = 2

    @property
    def opposite(self) -> Runs:
        return Runs(Runs.CERTAINLY - self)


class Place(NamedTuple):
    """A task."""

    file: str
    """From the top of the checkout."""
    line: int
    name: str
    """As it is written, as a value in it may be a secret."""
    module: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Source(NamedTuple):
    """A variable, and where it is set."""

    variable: str
    file: str = ""
    """Empty if that is not known."""
    is_users: bool = True
    """False for one of kubespray's defaults or facts."""


@dataclass(frozen=True)
class Failure:
    place: Place
    fault: Fault
    runs: Runs
    once: bool = False
    """Whether the task runs for the play's first host alone, and so stops every host."""
    reads: frozenset[str] = frozenset()
    """The variables on which the failing condition or argument rests."""
    sources: tuple[Source, ...] = ()
    """The variables to correct."""


@dataclass(frozen=True)
class Rendered:
    """What the tasks that are certain to run will give to a host. A text has `HOLE` for each part that is not known."""

    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By their paths on the host. They may hold secrets."""
    packages: tuple[str, ...] = ()
    repositories: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The package repositories that are added, by their file or task; and the id of each key by its address."""
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    early_repositories: frozenset[str] = frozenset()
    """The modules by which repositories may have been added or enabled when the system packages are installed."""
    modules: tuple[str, ...] = ()
    """The kernel's modules that must load."""
    sysctls: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The kernel's settings that must exist, each with the modules that may have been loaded by then."""


@dataclass(frozen=True)
class HostRehearsal:
    trace: Sequence[tuple[Place, Runs]] = ()
    failures: Sequence[Failure] = ()
    undecided: Sequence[Place] = ()
    """The assertions that rest on something unknown."""
    delegates: Mapping[str, Place] = field(default_factory=dict)
    """The other hosts that must answer, each with the first task that needs it."""
    rendered: Rendered = field(default_factory=Rendered)
    not_followed: Sequence[Place] = ()
    """The tasks that include what is not known, or may set any variable."""

    def count(self, runs: Runs) -> int:
        return sum(each is runs for _place, each in self.trace)


@dataclass(frozen=True)
class Rehearsal:
    hosts: Mapping[str, HostRehearsal]
    """The hosts that are judged, and the control planes in the limit."""
    playbook: str
    """The name of its file."""
    stopped: str = ""
    """Where and why the walk ended early, if it did."""

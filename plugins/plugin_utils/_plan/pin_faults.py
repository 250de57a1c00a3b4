# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What can be wrong with the versions that go into kubespray's download table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum


class Cause(Enum):
    """Where a variable has several faults, the first of these explains the rest."""

    FLOAT = "float"
    LEADING_V = "leading_v"
    MISSING_V = "missing_v"
    UNKNOWN_VERSION = "unknown_version"
    TOO_OLD = "too_old"
    UNKNOWN_ARCHITECTURE = "unknown_architecture"
    BAD_CHECKSUM = "bad_checksum"
    UNRESOLVED = "unresolved"

    @property
    def misspelt(self) -> bool:
        """Whether whatever is built from the value is wrong, even where it can be templated."""
        return self in (Cause.FLOAT, Cause.LEADING_V, Cause.MISSING_V)


@dataclass(frozen=True)
class Fault:
    cause: Cause
    variable: str
    value: str = ""
    """Only ever a version or an architecture, as other values may be secret."""
    table: str = ""
    known: tuple[str, ...] = ()
    """The keys that the table has in place of the one that was looked for."""
    detail: str = ""
    entry: str = ""
    """The entry of the table that it breaks."""

    @property
    def root(self) -> str:
        return f"{self.variable} is {self.value}" if self.value else f"{self.variable} cannot be used"


@dataclass(frozen=True)
class TableFaults:
    faults: Sequence[Fault]
    architecture: str
    entries: int
    """How many the table has."""

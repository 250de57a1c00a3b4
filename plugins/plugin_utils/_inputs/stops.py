# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a stage makes of the failures that a rehearsal has found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NewType

from ...module_utils._core.findings import Finding
from .._engine.remote import Unreachable
from .._plan.kubespray.defects import Defect
from .._plan.kubespray.entry import SCALE
from .._plan.rehearsal.model import Failure, Place

Delegates = NewType("Delegates", Mapping[str, tuple[Place, Unreachable | None]])
"""The hosts that tasks are delegated to and that do not answer, or with None may not be asked."""


@dataclass(frozen=True)
class Stop:
    """Where a playbook would fail."""

    failure: Failure
    host: str
    named_by: Finding | None = None
    """The finding of another check that says more of the same cause."""
    defect: Defect | None = None
    is_accepted: bool = False
    """Whether a check that reports it too is in `scaleguard_warn_only`."""
    playbook: str = SCALE


HostStops = NewType("HostStops", Sequence[Stop])
RunStops = NewType("RunStops", Sequence[Stop])
"""Those that stop every host: in a task that runs once, or on a host that is not being judged."""

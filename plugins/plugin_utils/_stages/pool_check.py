# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Will the provider accept this change of node pools?"""

from __future__ import annotations

from collections.abc import Sequence

from .._inputs.pool_check.formats.hardware_csv import HardwareList
from .._inputs.pool_check.formats.model import Change
from .._report.model import Outcome
from .stage import Findings, Stage


def outcome(findings: Findings, changes: Sequence[Change] | None) -> Outcome:
    afterwards = dict.fromkeys(command for change in changes or () for command in change.verifications(*change.after))
    return Outcome((), findings, by_subject=True, afterwards=tuple(afterwards))


STAGE = Stage(
    "pool_check",
    checks=("cluster.health", "pool.mixed_change", "pool.operation", "pool.*"),
    outcome=outcome,
    first=(HardwareList, Sequence[Change]),
)

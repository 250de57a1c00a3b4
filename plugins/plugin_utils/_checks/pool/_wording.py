# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the checks of node pools say alike."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, problem
from ..._inputs.pool_check.formats.model import Change


def steps(change: Change, names: list[str], *actions: str) -> str:
    """A fix: the actions in order, and last how to verify the named pools."""
    lines = (*actions, *dict.fromkeys(f"verify: {command}" for command in change.verifications(*names)))
    return "\n".join(("in this order", *(f"  {number}. {line}" for number, line in enumerate(lines, 1))))


def unknown_values(change: Change) -> Iterator[Finding]:
    for gap in change.gaps:
        yield problem(Status.UNKNOWN, "unknown_value", gap, fix=change.advice, subject=change.cluster)

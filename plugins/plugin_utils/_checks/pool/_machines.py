# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the checks of bare-metal machines count alike."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils._core.wording import some
from ....module_utils._kube.eks_anywhere import Fleet, Hardware
from ..._inputs.pool_check.formats.hardware_csv import Row
from ..._inputs.pool_check.formats.model import Change, Labels


def growth_of(change: Change, names: Iterable[str]) -> int:
    return sum(max(change.growth(name), 0) for name in names)


def backlog_of(change: Change, name: str, fleet: Fleet) -> int:
    """The machines that the group, and those that share a selector with it, lack beyond their growth."""
    own = set(change.after[name].hardware or ())
    sharing = {other: pool for other, pool in change.after.items() if own.intersection(pool.hardware or ())}
    selectors = {wanted for pool in sharing.values() for wanted in pool.hardware or ()}
    owned = sum(any(wanted <= labels_of(each) for wanted in selectors) for each in fleet.hardware if not each.free)
    count = sum(pool.count for pool in sharing.values() if isinstance(pool.count, int))
    return max(count - owned - growth_of(change, sharing), 0)


def labels_of(machine: Hardware) -> Labels:
    return frozenset(map("=".join, machine.labels.items()))


def named_rows(rows: list[Row]) -> str:
    return some([f"{row.hostname} (line {row.line})" for row in rows], 8)

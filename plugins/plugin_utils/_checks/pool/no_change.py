# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a change uses the machines that come with it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._kube.eks_anywhere import Fleet
from ..._engine.checks import check
from ..._inputs.pool_check.formats.hardware_csv import HardwareList
from ..._inputs.pool_check.formats.model import Change
from ._machines import backlog_of, named_rows


@check(
    "pool.no_change",
    "A change that comes with new hardware adds a node.",
    fix="Raise the group's count in the cluster's YAML, and see that the rows have the labels that it selects.",
)
def no_change(change: Change, fleet: Fleet, listed: HardwareList | None) -> Iterator[Finding]:
    if listed is None:
        yield skipped("not_asked", "scaleguard_hardware_csv is not set")
        return
    in_use = {each.name for each in fleet.hardware if not each.free}
    idle = [row for row in listed.rows if row.hostname not in in_use]
    # An upgrade needs spare machines, and whoever scales down may well keep some.
    busy = any(change.growth(name) or change.reshaped(name) or backlog_of(change, name, fleet) for name in change.after)
    if busy or change.before.keys() - change.after.keys():
        yield passed("the change scales or upgrades the cluster", subject=change.cluster)
        return
    if not idle:
        yield skipped("no_new_hardware", "no valid row of hardware.csv is unused", subject=change.cluster)
        return
    room = {
        name: pool.count + spare
        for name, pool in change.after.items()
        if (spare := sum(any(wanted <= row.labels for wanted in pool.hardware or ()) for row in idle))
        and isinstance(pool.count, int)
    }
    counts = "; ".join(f"{name}: {change.counts(name)}" for name in room or change.after)
    message = f"no node will be added ({counts}), though {Path(listed.path).name} has unused rows: {named_rows(idle)}"
    limits = ", ".join(f"{name} has machines for {most}" for name, most in room.items())
    fix = f"raise the group's count in the cluster's YAML: {limits or 'but no row has the labels that a group selects'}"
    yield problem(Status.WARN, "count_unchanged", message, fix=fix, subject=change.cluster)

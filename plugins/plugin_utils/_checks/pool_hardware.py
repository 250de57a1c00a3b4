# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether an EKS Anywhere cluster on bare metal has the machines for a change, and uses those that it is given."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from ...module_utils._core.findings import Finding, Status, check, passed, problem, skipped
from ...module_utils._core.versions import Version, find_version
from ...module_utils._core.wording import counted, some
from .._pools.model import Change, Labels, selector
from .pool import steps

if TYPE_CHECKING:
    from ...module_utils._kube.eks_anywhere import Fleet, Hardware
    from .._pools.hardware_csv import HardwareList, Row


@check(
    "pool.hardware",
    "hardware.csv is valid, and enough free Hardware matches each growing group's selector.",
    fix="Correct the CSV, give it enough rows with one group's labels each, and register them before the change: "
    "apply the output of `eksctl anywhere generate hardware -z FILE`.",
)
def hardware(change: Change, fleet: Fleet, listed: HardwareList | None) -> Iterator[Finding]:
    yield from csv_faults(listed)
    free, pending = _free(fleet), _pending(fleet, listed)
    growing = [name for name in change.after if change.growth(name) > 0 or _backlog(change, name, fleet)]
    takers: dict[Labels, list[str]] = {}
    for name in growing:
        if change.after[name].hardware is None:
            message = f"{name} selects its Hardware by matchExpressions, which are not evaluated"
            fix = "count the free Hardware yourself, and add pool.hardware to scaleguard_warn_only"
            yield problem(Status.UNKNOWN, "unknown_value", message, fix=fix, subject=change.subject(name))
        for wanted in change.after[name].hardware or ():
            takers.setdefault(wanted, []).append(name)
    supplies = [_supply(change, names, wanted, fleet, listed) for wanted, names in takers.items()]
    yield from supplies
    yield from _ambiguous(change, {**free, **{row.hostname: row.labels for row in pending}})
    if listed and pending and all(each.status is Status.PASS for each in supplies):
        message = f"the cluster does not have these rows: {_rows(pending)}"
        yield problem(Status.WARN, "not_registered", message, fix=_register(listed), subject=Path(listed.path).name)
    elif not growing:
        yield skipped("no_growth", "no group grows", subject=change.cluster)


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
    busy = any(change.growth(name) or change.reshaped(name) or _backlog(change, name, fleet) for name in change.after)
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
    message = f"no node will be added ({counts}), though {Path(listed.path).name} has unused rows: {_rows(idle)}"
    limits = ", ".join(f"{name} has machines for {most}" for name, most in room.items())
    fix = f"raise the group's count in the cluster's YAML: {limits or 'but no row has the labels that a group selects'}"
    yield problem(Status.WARN, "count_unchanged", message, fix=fix, subject=change.cluster)


def csv_faults(listed: HardwareList | None) -> Iterator[Finding]:
    if listed is None:
        return
    name, lines = Path(listed.path).name, dict[str, list[str]]()
    for line, fault in listed.faults:
        lines.setdefault(fault, []).append(str(line))
    for fault, numbers in lines.items():
        message = f"{name}, line {some(numbers)}: {fault}"
        fix = "correct the file; EKS Anywhere rejects it as it is, or misses a column"
        yield problem(Status.FAIL, "invalid_csv", message, fix=fix, subject=name)
    if not lines:
        yield passed(f"{name} has {counted(len(listed.rows), 'valid row')}", subject=name)


def _supply(change: Change, names: list[str], wanted: Labels, fleet: Fleet, listed: HardwareList | None) -> Finding:
    """Groups that have the same selector draw on the same machines."""
    backlog = max(_backlog(change, name, fleet) for name in names)
    need, subject = _growth(change, names) + backlog, change.subject(", ".join(names))
    have = sum(wanted <= labels for labels in _free(fleet).values())
    rows = [row for row in _pending(fleet, listed) if wanted <= row.labels]
    counts = "; ".join(f"{name}: {change.counts(name)}" for name in names)
    message = f"{counts} takes {need} free Hardware with {selector(wanted)}, and the cluster has {have}"
    if backlog:
        message += f"; the count that is already applied lacks {counted(backlog, 'machine')}"
    if have >= need:
        return passed(message, subject=subject)
    lacking = need - have - len(rows)
    actions = [f"add {counted(lacking, 'valid row')} with {selector(wanted)} to hardware.csv"] if lacking > 0 else []
    fix = steps(change, names, *actions, _register(listed), f"apply the cluster's YAML ({counts})")
    status, cause = Status.FAIL, "too_few" if lacking > 0 else "not_registered"
    if rows:
        message += f"; it does not have these rows: {_rows(rows)}"
    if lacking <= 0 and _eksctl_registers(fleet):
        status = Status.WARN
        message += (
            "; eksctl anywhere upgrade cluster --hardware-csv should register them, but kubectl and GitOps do not"
        )
    return problem(
        status, cause, message, fix=fix, subject=subject, need=need, free=have, rows=[row.hostname for row in rows]
    )


def _growth(change: Change, names: Iterable[str]) -> int:
    return sum(max(change.growth(name), 0) for name in names)


def _backlog(change: Change, name: str, fleet: Fleet) -> int:
    """The machines that the group, and those that share a selector with it, lack beyond their growth."""
    own = set(change.after[name].hardware or ())
    sharing = {other: pool for other, pool in change.after.items() if own.intersection(pool.hardware or ())}
    selectors = {wanted for pool in sharing.values() for wanted in pool.hardware or ()}
    owned = sum(any(wanted <= _labels(each) for wanted in selectors) for each in fleet.hardware if not each.free)
    count = sum(pool.count for pool in sharing.values() if isinstance(pool.count, int))
    return max(count - owned - _growth(change, sharing), 0)


def _ambiguous(change: Change, machines: Mapping[str, Labels]) -> Iterator[Finding]:
    selectors = {wanted for pool in change.after.values() for wanted in pool.hardware or ()}
    for name, labels in machines.items():
        matched = sorted(selector(wanted) for wanted in selectors if wanted <= labels)
        if len(matched) > 1:
            message = f"{name} matches {' and '.join(matched)}; EKS Anywhere refuses a machine that fits two selectors"
            yield problem(Status.FAIL, "ambiguous", message, fix="give it the labels of one group only", subject=name)


def _eksctl_registers(fleet: Fleet) -> bool:
    """Before 0.20 the upgrade of a management cluster validates the rows of --hardware-csv, and then drops them."""
    version = find_version(fleet.cluster.eksa_version) if fleet.cluster else None
    return bool(fleet.cluster and version and (version >= Version(0, 20) or not fleet.cluster.manages_itself))


def _free(fleet: Fleet) -> dict[str, Labels]:
    return {each.name: _labels(each) for each in fleet.hardware if each.free}


def _labels(machine: Hardware) -> Labels:
    return frozenset(map("=".join, machine.labels.items()))


def _pending(fleet: Fleet, listed: HardwareList | None) -> list[Row]:
    """The rows that the cluster does not have, or has with other labels."""
    known, free = {each.name for each in fleet.hardware}, _free(fleet)
    rows = listed.rows if listed else ()
    return [row for row in rows if row.hostname not in known or not row.labels <= free.get(row.hostname, row.labels)]


def _rows(rows: list[Row]) -> str:
    return some([f"{row.hostname} (line {row.line})" for row in rows], 8)


def _register(listed: HardwareList | None) -> str:
    path = quote(listed.path) if listed else "hardware.csv"
    return f"register the rows: eksctl anywhere generate hardware -z {path} | kubectl apply -f -"

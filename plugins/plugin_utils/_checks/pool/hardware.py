# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether an EKS Anywhere cluster on bare metal has the machines for a change.

A group needs as much free Hardware as it grows by, or its count less the owned Hardware that matches its selector,
whichever is more. So a scale-out that is applied already, and waits for machines, counts as growing.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from shlex import quote

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.versions import Version, find_version
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.eks_anywhere import Fleet
from ..._engine.checks import check, part_of
from ..._inputs.pool_check.formats.hardware_csv import HardwareList, Row
from ..._inputs.pool_check.formats.model import Change, Labels, selector
from ._machines import backlog_of, growth_of, labels_of, named_rows
from ._wording import steps


@check(
    "pool.hardware",
    "hardware.csv is valid, and enough free Hardware matches each growing group's selector.",
    fix="Correct the CSV, give it enough rows with one group's labels each, and register them before the change: "
    "apply the output of `eksctl anywhere generate hardware -z FILE`.",
)
def hardware(change: Change, fleet: Fleet, listed: HardwareList | None) -> Iterator[Finding]:
    free, pending = _free(fleet), _pending(fleet, listed)
    growing = [name for name in change.after if change.growth(name) > 0 or backlog_of(change, name, fleet)]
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
        message = f"the cluster does not have these rows: {named_rows(pending)}"
        yield problem(Status.WARN, "not_registered", message, fix=_register(listed), subject=Path(listed.path).name)
    elif not growing:
        yield skipped("no_growth", "no group grows", subject=change.cluster)


@part_of(hardware)
def valid_csv(listed: HardwareList) -> Iterator[Finding]:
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
    backlog = max(backlog_of(change, name, fleet) for name in names)
    need, subject = growth_of(change, names) + backlog, change.subject(", ".join(names))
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
        message += f"; it does not have these rows: {named_rows(rows)}"
    if lacking <= 0 and _eksctl_registers(fleet):
        status = Status.WARN
        message += (
            "; eksctl anywhere upgrade cluster --hardware-csv should register them, but kubectl and GitOps do not"
        )
    return problem(
        status, cause, message, fix=fix, subject=subject, need=need, free=have, rows=[row.hostname for row in rows]
    )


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
    return {each.name: labels_of(each) for each in fleet.hardware if each.free}


def _pending(fleet: Fleet, listed: HardwareList | None) -> list[Row]:
    """The rows that the cluster does not have, or has with other labels."""
    known, free = {each.name for each in fleet.hardware}, _free(fleet)
    rows = listed.rows if listed else ()
    return [row for row in rows if row.hostname not in known or not row.labels <= free.get(row.hostname, row.labels)]


def _register(listed: HardwareList | None) -> str:
    path = quote(listed.path) if listed else "hardware.csv"
    return f"register the rows: eksctl anywhere generate hardware -z {path} | kubectl apply -f -"

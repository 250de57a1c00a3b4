# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether kubespray's download table can be templated with the user's versions."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._plan.pin_faults import Cause, Fault, TableFaults

_NEAREST = 3


@check(
    "version.pin",
    "Every field of every entry in kubespray's download table resolves, disabled entries too.",
    fix="Set the variable to a version that this kubespray knows, in quotes and in its spelling; or use a kubespray "
    "release that has yours. Correct a checksum or template that is named.",
)
def version_pin(table: TableFaults) -> Iterator[Finding]:
    faults, architecture = table.faults, table.architecture
    if not faults:
        yield passed(f"all {table.entries} entries of kubespray's download table resolve for {architecture}")
    for root in dict.fromkeys(fault.root for fault in faults):
        yield _finding([fault for fault in faults if fault.root == root], architecture)


def nearest(wanted: str, known: Iterable[str]) -> list[str]:
    """The known versions on either side of `wanted`, in ascending order; of its own minor release, if there are any."""
    target, versions = _numbers(wanted), sorted(known, key=_numbers)
    versions = [version for version in versions if _numbers(version)[:2] == target[:2]] or versions
    start = min(bisect(versions, target, key=_numbers) - _NEAREST + 1, len(versions) - _NEAREST)
    return versions[max(start, 0) :][:_NEAREST]


def _numbers(version: str) -> list[int]:
    return [*map(int, re.findall(r"\d{1,9}", version)), 0, 0, 0][:3]


def _finding(faults: Sequence[Fault], architecture: str) -> Finding:
    fault = min(faults, key=lambda one: list(Cause).index(one.cause))
    tables = list(dict.fromkeys(one.table for one in sorted(faults, key=_depth, reverse=True) if one.table))
    known = _usable(faults)
    near = list(known) if fault.cause is Cause.UNKNOWN_ARCHITECTURE else nearest(_meant(fault), known)
    message, fix = _wording(fault, some(tables, 2), architecture, near, known)
    return problem(
        Status.FAIL,
        fault.cause.value,
        message,
        fix=fix,
        subject=fault.variable,
        root=fault.root,
        variable=fault.variable,
        value=fault.value,
        tables=tables,
        architecture=architecture,
        nearest=near,
        entries=list(dict.fromkeys(one.entry for one in faults if one.entry)),
    )


def _depth(fault: Fault) -> int:
    """A table that is keyed by whole versions says more than one that is keyed by minor releases."""
    return fault.known[0].count(".") if fault.known else -1


def _usable(faults: Sequence[Fault]) -> list[str]:
    """The keys that all the most telling tables have."""
    depth = max(map(_depth, faults))
    first, *others = (fault.known for fault in faults if _depth(fault) == depth)
    return [key for key in first if all(key in keys for keys in others)]


def _meant(fault: Fault) -> str:
    if fault.cause is Cause.LEADING_V:
        return fault.value[1:]
    if fault.cause is Cause.FLOAT and re.fullmatch(r"1\.\d", fault.value) and fault.variable == "kube_version":
        return f"{fault.value}0"
    return f"v{fault.value}" if fault.cause is Cause.MISSING_V else fault.value


def _wording(
    fault: Fault, tables: str, architecture: str, near: Sequence[str], known: Sequence[str]
) -> tuple[str, str]:
    name, said, meant, choices = fault.variable, fault.root, _meant(fault), ", ".join(near)
    choose = f"set {name} to a version that this kubespray knows (nearest: {choices})" if near else ""
    respell = f"set {name}: {meant}" if meant in known or not known else choose
    absent = f" (see {tables})" if tables else ""
    return {
        Cause.FLOAT: (
            f"{name} is the number {fault.value}, not a version: without quotes, YAML reads 1.30 as 1.3",
            f"write {name} in full and in quotes" + (f" (nearest known: {choices})" if near else ""),
        ),
        Cause.LEADING_V: (f"{said}, but this kubespray wants it without the leading v{absent}", respell),
        Cause.MISSING_V: (f"{said}, but this kubespray wants it with a leading v{absent}", respell),
        Cause.UNKNOWN_VERSION: (
            f"{said}, which is not in {tables} for {architecture}",
            f"{choose}, or use a kubespray release that has it" if near else f"use a kubespray that has {meant}",
        ),
        Cause.TOO_OLD: (
            f"{said}, but this kubespray installs only {fault.detail} and later",
            "add the node with the kubespray release that built the cluster",
        ),
        Cause.UNKNOWN_ARCHITECTURE: (
            f"{said}, which is not in {tables}; kubespray needs those even for downloads that are turned off",
            f"use a host of a known architecture ({choices}), or set the checksum variables that read those tables",
        ),
        Cause.BAD_CHECKSUM: (
            f"{name} is no checksum that get_url accepts, for {fault.entry} on {architecture}",
            f"set {name} to the file's digest, as {fault.detail}",
        ),
        Cause.UNRESOLVED: (f"{name} cannot be worked out: {fault.detail}", f"correct {name}, or what it refers to"),
    }[fault.cause]

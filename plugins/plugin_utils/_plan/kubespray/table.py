# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Kubespray's download table, templated field by field, so that one bad pin hides nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ....module_utils._core.versions import find_version
from ..._ansible.template_inputs import names_in
from ..._ansible.variables import Failure
from ..pin_faults import Cause, Fault
from .faults import faults_of, pins_of, printable, source_of
from .variables import HostVariables

_LOCATION = ("url", "mirrors", "repo", "tag")


@dataclass(frozen=True)
class Entry:
    name: str
    fields: Mapping[str, Any] = field(repr=False)
    """Those that could be templated, over download_defaults."""
    written: Mapping[str, Any] = field(repr=False)
    faults: Mapping[str, tuple[Fault, ...]]
    """By field."""

    def fault_in(self, *names: str) -> Fault | None:
        return next((fault for name in names for fault in self.faults.get(name, ())), None)

    def variable_of(self, name: str) -> str:
        """The variable that a user would set to change a field."""
        only, *others = names_in(self.written.get(name)) or [""]
        return only if only.isidentifier() and not others else f"downloads.{self.name}.{name}"


@dataclass(frozen=True)
class Table:
    entries: Mapping[str, Entry]
    faults: tuple[Fault, ...]


def read_table(variables: HostVariables) -> Table:
    """Every entry, enabled or not: kubespray templates the whole table before it looks at any of them."""
    return variables.once(read_table, lambda: _read(variables))


def _read(variables: HostVariables) -> Table:
    defaults = _entry(variables, "download_defaults", variables.written("download_defaults"), {})
    entries: dict[str, Entry] = {}
    faults = [fault for found in defaults.faults.values() for fault in found]
    for name in ("downloads", "kubeadm_images"):
        written = variables.written(name) or {}
        if isinstance(written, Mapping):
            entries |= {str(key): _entry(variables, str(key), one, defaults.fields) for key, one in written.items()}
        elif isinstance(value := variables.attempt(name), Failure):
            faults += faults_of(variables, name, written, value)
        else:
            entries |= {key: Entry(key, {**defaults.fields, **one}, {}, {}) for key, one in value.items()}
    faults += [fault for entry in entries.values() for found in entry.faults.values() for fault in found]
    faults += [fault for entry in entries.values() for fault in _doubled_v(variables, entry)]
    faults += _too_old(variables)
    # A pin that is known to be bad also explains the failures that name no table, such as an empty selection.
    blamed = {fault.variable: fault for fault in faults if fault.cause is not Cause.UNRESOLVED and fault.value}
    misspelt = {fault.variable: fault for fault in faults if fault.cause.misspelt}
    return Table(
        {name: _with_blame(variables, entry, blamed, misspelt) for name, entry in entries.items()},
        tuple(dict.fromkeys(_explained(variables, fault, blamed) for fault in faults)),
    )


def _entry(variables: HostVariables, name: str, written: object, defaults: Mapping[str, Any]) -> Entry:
    if not isinstance(written, Mapping):
        value = variables.evaluate(written)
        if isinstance(value, Mapping):
            return Entry(name, {**defaults, **value}, {}, {})
        failure = value if isinstance(value, Failure) else Failure("it is not a mapping")
        return Entry(name, {}, {}, {"enabled": tuple(faults_of(variables, f"downloads.{name}", written, failure))})
    fields, faults = dict(defaults), {}
    for key, part in written.items():
        fields[key] = variables.evaluate(part)
        if isinstance(fields[key], Failure):
            found = faults_of(variables, f"downloads.{name}.{key}", part, fields.pop(key))
            faults[key] = tuple(replace(fault, entry=name) for fault in found)
    return Entry(name, fields, written, faults)


def _doubled_v(variables: HostVariables, entry: Entry) -> Iterator[Fault]:
    """A leading v that no table catches, as in a pin that only goes into a tag. It harms only what is fetched."""
    key = "tag" if entry.fields.get("container") else "url"
    if not (entry.fields.get("enabled") and re.search(r"\bvv\d", str(entry.fields.get(key)))):
        return
    if variables.skips_download_role or set(variables.group_names).isdisjoint(entry.fields.get("groups", ())):
        return
    for pin in pins_of(variables, entry.written.get(key)):
        if re.match(r"v\d", str(value := variables.attempt(pin))):
            yield Fault(Cause.LEADING_V, source_of(variables, pin), printable(value), entry=entry.name)


def _too_old(variables: HostVariables) -> Iterator[Fault]:
    version, oldest = variables.attempt("kube_version"), variables.attempt("kube_version_min_required")
    if isinstance(version, str) and isinstance(oldest, str) and not variables.ignore_assert_errors:
        ours, theirs = find_version(version), find_version(oldest)
        if ours and theirs and ours < theirs:
            yield Fault(Cause.TOO_OLD, "kube_version", printable(version), detail=oldest)


def _explained(variables: HostVariables, fault: Fault, blamed: Mapping[str, Fault]) -> Fault:
    if fault.cause is Cause.UNRESOLVED:
        for pin in pins_of(variables, variables.written(fault.variable)):
            if pin in blamed:
                return replace(blamed[pin], entry=fault.entry)
    return fault


def _with_blame(
    variables: HostVariables, entry: Entry, blamed: Mapping[str, Fault], misspelt: Mapping[str, Fault]
) -> Entry:
    faults = {key: tuple(_explained(variables, one, blamed) for one in found) for key, found in entry.faults.items()}
    for key in _LOCATION if misspelt else ():
        # Such an address would only be reported a second time, as not found.
        if spoilt := [misspelt[pin] for pin in pins_of(variables, entry.written.get(key)) if pin in misspelt]:
            faults[key] = tuple(spoilt)
    return replace(entry, faults=faults)

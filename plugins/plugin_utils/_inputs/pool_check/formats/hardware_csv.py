# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads EKS Anywhere's hardware.csv, and notes what its own reader would reject.

In a malformed row the BMC password may stand in any column. So a fault names a line and a column, never a value,
and only a sound row gives its hostname and labels.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from ipaddress import ip_address

from .....module_utils._core.errors import InputError
from .documents import read_bytes
from .model import Labels

_REQUIRED = ("hostname", "ip_address", "netmask", "gateway", "nameservers", "mac", "disk", "labels")
_BMC = ("bmc_ip", "bmc_username", "bmc_password")
_UNIQUE = ("hostname", "ip_address", "mac", "bmc_ip")
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}
_PADDED = "has spaces around it"

_DNS = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_NAME = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_LABEL = rf"\s*({_DNS}/)?{_NAME}\s*=\s*({_NAME}\s*)?"
_MAC = r"(?i)[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2}){4}|[\da-f]{4}(\.[\da-f]{4}){2}"


def _matches(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.ASCII | re.DOTALL).fullmatch


def _is_address(text: str) -> bool:
    try:
        return bool(ip_address(text))
    except ValueError:
        return False


_RULES: Mapping[str, tuple[Callable[[str], object], str]] = {
    "hostname": (_matches(rf"(?=.{{1,253}}$){_DNS}"), "a lower-case DNS name"),
    "ip_address": (_is_address, "an IP address"),
    "netmask": (bool, "a netmask"),
    "gateway": (_is_address, "an IP address"),
    "nameservers": (_matches(r"[^|]+(\|[^|]+)*"), "servers with | between them"),
    "mac": (_matches(_MAC), "a MAC address"),
    "disk": (_matches(r"(/dev/[\w-]+)+"), "a device such as /dev/sda"),
    "labels": (_matches(rf"({_LABEL}(\|{_LABEL})*)?"), "key=value pairs with | between them"),
    "vlan_id": (lambda text: not text or (text.isdecimal() and 1 <= float(text) <= 4094), "a number from 1 to 4094"),
    "bmc_ip": (_is_address, "an IP address"),
    "bmc_username": (bool, "a user name"),
    "bmc_password": (bool, "a password"),
}


@dataclass(frozen=True)
class Row:
    line: int
    hostname: str
    labels: Labels


@dataclass(frozen=True)
class HardwareList:
    path: str
    rows: tuple[Row, ...]
    faults: tuple[tuple[int, str], ...]
    """Each with its line."""


def read_hardware(path: str) -> HardwareList:
    # Like EKS Anywhere, which takes the bytes as they are, this has no quarrel with a password in another encoding.
    text = read_bytes(path).decode(errors="replace")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}, line {line}: a NUL byte, as in a workbook or the UTF-16 that PowerShell's > writes, which"
            " EKS Anywhere rejects too; save it as CSV in UTF-8 without a byte-order mark"
        )
    records = _records(path, text.removeprefix("\ufeff"))
    first, separator, written, _source = next(records, (1, ",", [], ""))
    header = [name.strip().lower() for name in written]
    if missing := [name for name in _REQUIRED if name not in header]:
        raise InputError(
            f"{path}, line {first}: expected the header, with commas between its names, but found no"
            f" {', '.join(missing)}; EKS Anywhere rejects that too"
        )
    faults = [(first, fault) for fault in _form_faults(text, separator, written)]
    rows: list[Row] = []
    seen: dict[tuple[str, str], int] = {}
    for line, _separator, cells, source in records:
        record = dict(zip(header, cells, strict=False))
        if not "".join(cells).strip():
            found = ["a row of empty cells or spaces"]
        elif len(cells) != len(header):
            found = [f"{len(cells)} cells, where the header has {len(header)}"]
        elif any('"' in cell and '"{}"'.format(cell.replace('"', '""')) not in source for cell in cells):
            found = ["a quotation mark in a cell that is not itself in quotation marks"]
        else:
            found = [*_cell_faults(record), *_repeats(record, line, seen)]
        faults += [(line, fault) for fault in found]
        if all(fault.endswith(_PADDED) for fault in found):
            labels = frozenset(filter(None, re.sub(r"\s", "", record["labels"]).split("|")))
            rows.append(Row(line, record["hostname"].strip(), labels))
    if not rows and not faults:
        raise InputError(f"{path} has no row below its header")
    return HardwareList(path, tuple(rows), tuple(faults))


def _records(path: str, text: str) -> Iterator[tuple[int, str, list[str], str]]:
    """Each record that is not an empty line: where it starts, its separator, its cells and its text."""
    lines = io.StringIO(text, newline="").readlines()
    separator = max(_SEPARATORS, key=next(filter(str.strip, lines), "").count)
    reader, start = csv.reader(lines, delimiter=separator, strict=True), 0
    try:
        for cells in reader:
            if cells:
                yield start + 1, separator, cells, "".join(lines[start : reader.line_num])
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f"{path}, line {start + 1}: a quotation mark is not closed at the end of its cell;"
            " EKS Anywhere rejects that too"
        ) from None


def _form_faults(text: str, separator: str, header: list[str]) -> Iterator[str]:
    if text.startswith("\ufeff"):
        yield "a byte-order mark, which a spreadsheet's 'CSV UTF-8' puts before the first column's name"
    if "\r" in text.strip() and "\n" not in text:
        yield "lines that end in a carriage return alone"
    if separator != ",":
        yield f"{_SEPARATORS[separator]} between the cells, in place of commas"
    # Only the names of optional columns are matched without their spaces.
    names = {name.strip().lower(): name for name in header}
    if odd := [
        key for key in _RULES if key in names and (names[key] if key in _REQUIRED else names[key].strip()) != key
    ]:
        yield f"upper case or spaces in the header's names for {', '.join(odd)}"


def _cell_faults(record: Mapping[str, str]) -> Iterator[str]:
    has_bmc = any(record.get(column) for column in _BMC)
    for column, (holds, expected) in _RULES.items():
        cell = record.get(column, "")
        if (has_bmc or column not in _BMC) and not holds(cell):
            fault = "is empty" if not cell else _PADDED if holds(cell.strip()) else f"is not {expected}"
            yield f"{column} {fault}"


def _repeats(record: Mapping[str, str], line: int, seen: dict[tuple[str, str], int]) -> Iterator[str]:
    for column in filter(record.get, _UNIQUE):
        if (earlier := seen.setdefault((column, record[column].lower()), line)) != line:
            yield f"{column} is the same as in line {earlier}"

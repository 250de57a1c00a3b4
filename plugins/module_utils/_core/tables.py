# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads parsed JSON and TOML, in which any part may be missing or of another type."""

from __future__ import annotations

from typing import Any, Dict

Table = Dict[str, object]


def at(table: object, *keys: str) -> Any:
    """The value under `keys`, or None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def table_at(table: object, *keys: str) -> Table:
    """The table under `keys`, or an empty one."""
    value = at(table, *keys)
    return value if isinstance(value, dict) else {}


def list_at(table: Table, key: str) -> list[object]:
    value = table.get(key)
    return value if isinstance(value, list) else []


def strings_at(table: Table, key: str) -> tuple[str, ...]:
    return tuple(map(str, list_at(table, key)))

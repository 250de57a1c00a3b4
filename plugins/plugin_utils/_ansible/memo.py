# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Lets hosts share whatever was worked out from equal variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from .template_inputs import names_in
from .templates import is_template


class Memo:
    def __init__(self) -> None:
        self.results: dict[Hashable, dict[tuple[str, ...], dict[tuple[int, ...], object]]] = defaultdict(dict)
        """By what was asked, the names that were read for it, and the numbers of their values."""
        self._numbers: dict[Hashable, int] = {}
        # Hosts get the very same objects from their groups. Each is kept, so that its id is not used again.
        self._by_id: dict[int, tuple[int, object]] = {}
        self._names: dict[int, frozenset[str]] = {}

    def number(self, value: object) -> int:
        """The same number for untemplated values that are equal, and of one type: `1.30` is not `'1.30'`."""
        known = self._by_id.get(id(value))
        if known is None:
            known = self._by_id[id(value)] = self._numbers.setdefault(self._shape(value), len(self._numbers)), value
        return known[0]

    def names_in(self, value: object) -> frozenset[str]:
        number = self.number(value)
        if number not in self._names:
            self._names[number] = names_in(value)
        return self._names[number]

    def _shape(self, value: object) -> Hashable:
        if isinstance(value, str):
            return "text", is_template(value), value
        if isinstance(value, int | float):
            return type(value).__name__, value
        if isinstance(value, dict):
            return "dict", *((self._shape(key), self._shape(item)) for key, item in value.items())
        if isinstance(value, list | tuple):
            return isinstance(value, list), *map(self._shape, value)
        # Comparing a vaulted value would decrypt it, and comparing hostvars would template the whole inventory.
        return "object", id(value)

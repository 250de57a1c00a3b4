# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which of a host's facts a call of `setup` makes known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .context import listed
from .values import gap_in

_OF_NETWORK = ("default_ipv?", "all_ipv?_addresses", "interfaces", "locally_reachable_ips")


@dataclass(frozen=True)
class Gathering:
    """A call of `setup`."""

    subsets: tuple[str, ...] = ("all",)
    filters: tuple[str, ...] = ("*",)

    def takes(self, name: str, value: object) -> bool:
        is_interface = isinstance(value, Mapping) and "device" in value
        of_network = is_interface or any(fnmatchcase(name, pattern) for pattern in _OF_NETWORK)
        subset = "network" if of_network else "hardware" if name.endswith("_mb") else "min"
        by_default = f"!{subset}" not in self.subsets and (subset == "min" or not self._is_narrowed)
        is_kept = any(fnmatchcase(form, pattern) for pattern in self.filters for form in (name, f"ansible_{name}"))
        return is_kept and (by_default or subset in self.subsets)

    @property
    def _is_narrowed(self) -> bool:
        return "all" not in self.subsets and ("!all" in self.subsets or any(each[:1] != "!" for each in self.subsets))


def gathering_of(arguments: Mapping[str, Any]) -> Gathering:
    def words(name: str, otherwise: str) -> tuple[str, ...]:
        given = arguments.get(name) or otherwise
        return tuple(
            word.strip() for each in listed(otherwise if gap_in(given) else given) for word in str(each).split(",")
        )

    return Gathering(words("gather_subset", "all"), words("filter", "*"))

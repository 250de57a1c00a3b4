# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A few variables of each of thousands of hosts. Working out all that one host has takes 20 ms and 1 MB.

Hosts in the same groups differ in their facts, their names and their own variables. So a host is first given the
variables of another, with its own name and texts put in. If anything else that may differ was read, it gets its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic

from ...module_utils._core.errors import InputError
from .inventory import Inventory
from .template_inputs import ANYTHING, WILDCARD
from .templates import is_template
from .variables import Own, Result

_FEW = 25
"""In a play of no more hosts, little would be saved."""
_NEVER_FACTS = ("ansible_host", "ansible_skip_tags")


@dataclass(frozen=True)
class _Model(Generic[Own]):
    variables: Own
    in_force: frozenset[str]
    """Its own variables that nothing outranks."""
    doubtful: frozenset[str]
    """Its other own variables, and its facts."""


class Alike(Generic[Own]):
    def __init__(self, inventory: Inventory, whole: Callable[[str], Own], playbook_dirs: Sequence[Path] = ()) -> None:
        """`whole` gives all of a host's variables."""
        self._inventory, self._whole = inventory, whole
        self._own = cache(lambda host: inventory.own_variables(host, playbook_dirs))
        self._models: dict[Hashable, _Model[Own]] = {}

    def read(self, host: str, work: Callable[[Own], Result]) -> Result:
        """What `work` makes of the host's variables. It may be called twice, and must not keep them."""
        if len(self._inventory.play_hosts) > _FEW and (lent := self._lend(host)):
            variables, doubtful = lent
            with suppress(InputError):
                result = work(variables)
                if not any(name in doubtful or _may_be_a_fact(name) for name in variables.names_read):
                    return result
        return work(self._whole(host))

    def _lend(self, host: str) -> tuple[Own, frozenset[str]] | None:
        """Also the names whose values may be wrong."""
        if (found := self._own(host)) is None:
            return None
        own, others = found
        facts = self._inventory.fact_cache.own_names(host)
        kind = tuple(self._inventory.groups_of(host)), frozenset(own), frozenset(others)
        if kind not in self._models:
            whole = self._whole(host)
            in_force = frozenset(
                name for name, value in own.items() if _is_text(value) and whole.raw.get(name) is value
            )
            doubtful = (own.keys() - in_force).union(others, facts)
            self._models[kind] = _Model(whole, in_force, frozenset(doubtful))
        model = self._models[kind]
        texts = {name: own[name] for name in model.in_force if _is_text(own[name])}
        names = self._inventory.names_of(host)
        return model.variables.under({**texts, **names}), model.doubtful | facts | model.in_force.difference(texts)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not is_template(value)


def _may_be_a_fact(name: str) -> bool:
    is_open = name in (ANYTHING, "hostvars") or WILDCARD in name
    return is_open or (name.startswith("ansible_") and name not in _NEVER_FACTS)

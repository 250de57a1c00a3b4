# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A task's variables. Each is worked out once, and again only where something that it read has changed."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ..._ansible.jinja_plugins import dialect
from ..._ansible.playbook import combined
from ..._ansible.templates import is_template
from .lookups import look_up
from .templates import value_of
from .values import BAD_TEMPLATE, UNKNOWN, Fault, Unknown, gap_in, unset

Layer = Mapping[str, Any]
ALL_NAMES = "<all names>"
"""Among the names that were read: the result rests on which variables there are."""
_KEPT = 16


@dataclass(frozen=True, eq=False)
class Known:
    """In a layer: a value that is not templated again. As the result for a variable, it is compared by identity."""

    value: Any = field(repr=False)
    rests_on: frozenset[str] = frozenset()
    """The variables of the same host that were read for it, directly or not."""


Reads = dict[tuple[str, str], Known]
"""By the host whose `hostvars` were read, or an empty name; and the variable."""
_NOT_KNOWN = Known(UNKNOWN)
_CIRCULAR = Known(Fault(BAD_TEMPLATE, "refers to itself"))


class Memory:
    """What all scopes of a rehearsal share."""

    def __init__(self, hostvars: Callable[[str], Scope | None], select: Callable[[Sequence[str]], list[str]]) -> None:
        """`hostvars` gives None for a host whose variables are not read."""
        self.hostvars, self.select = hostvars, select
        self.reads: list[Reads] = [{}]
        self.results: dict[int, deque[tuple[Reads, Known]]] = defaultdict(lambda: deque(maxlen=_KEPT))
        """By the identity of the variable as it is written, which `written` keeps alive."""
        self.written: dict[object, Any] = {}
        self._known: dict[object, Known] = {}

    def known(self, value: Any) -> Known:
        """The same object for equal values, so that hosts which have them share results."""
        return self._known.setdefault(
            value if isinstance(value, Unknown) else (type(value), _shape(value)), Known(value)
        )

    @contextmanager
    def watching(self) -> Iterator[Reads]:
        """What is read in the block."""
        self.reads.append({})
        try:
            yield self.reads[-1]
        finally:
            inner = self.reads.pop()
            self.reads[-1].update(inner)


class Scope:
    def __init__(
        self, memory: Memory, layers: Sequence[Layer], may_be_set: Callable[[str], bool], users: Sequence[Layer] = ()
    ) -> None:
        """The first of `layers` wins, and `users` are those that the user has written. `may_be_set` tells of a name
        that none has whether the real run might have it.
        """
        self.memory, self._layers, self._may_be_set, self._users = memory, layers, may_be_set, users
        self._results: dict[str, Known] = {}

    def under(self, layer: Layer) -> Scope:
        return Scope(self.memory, (layer, *self._layers), self._may_be_set, self._users)

    def get(self, name: str) -> Any:
        found = self.memory.reads[-1]["", name] = self._result(name)
        return found.value

    def of_host(self, host: str, name: str) -> Any:
        found = self.memory.reads[-1][host, name] = self._of_host(host, name)
        return found.value

    def written(self, name: str) -> Any:
        return next((layer[name] for layer in self._layers if name in layer), None)

    def is_users(self, name: str) -> bool:
        winner = next((layer for layer in self._layers if name in layer), None)
        return any(layer is winner for layer in self._users)

    def is_plain(self, name: str) -> bool:
        return not is_template(self.written(name))

    def look_up(self, plugin: str, terms: list[Any], options: Mapping[str, Any]) -> list[Any] | Unknown:
        return look_up(plugin, terms, options, self)

    def all_names(self) -> list[str]:
        self.memory.reads[-1]["", ALL_NAMES] = Known(None)
        return sorted({str(name) for layer in self._layers for name in layer})

    def hosts_matching(self, patterns: Sequence[str]) -> list[str]:
        self.get("groups")
        return self.memory.select(patterns)

    def holder_of(self, part: object) -> str:
        """The variable that has been read, and in which that very list or mapping is written."""
        depths = ((_depth(part, found.value), name) for name, found in self._results.items())
        held = [
            (depth, name) for depth, name in depths if depth < _KEPT and isinstance(self.written(name), dict | list)
        ]
        return min(held)[1] if held else ""

    def _of_host(self, host: str, name: str) -> Known:
        scope = self.memory.hostvars(host)
        return scope._result(name) if scope else _NOT_KNOWN  # noqa: SLF001

    def _result(self, name: str) -> Known:
        found = self._results.get(name)
        if found is None:
            self._results[name] = _CIRCULAR
            found = self._results[name] = self._work_out(name)
        return found

    def _work_out(self, name: str) -> Known:
        memory = self.memory
        for layer in self._layers:
            if name in layer:
                written = layer[name]
                break
        else:
            return _NOT_KNOWN if self._may_be_set(name) else memory.written.setdefault(name, Known(unset(name)))
        if isinstance(written, Known):
            return written
        if isinstance(written, dict) and dialect().merges:
            written = self._merged(name)
        earlier = memory.results[id(written)]
        for reads, found in earlier:
            if all(
                (self._of_host(host, key) if host else self._result(key)) is then for (host, key), then in reads.items()
            ):
                return found
        memory.written[id(written)] = written
        memory.reads.append({})
        try:
            value = value_of(written, self)
        finally:
            reads = memory.reads.pop()
        earlier.appendleft(
            (reads, Known(_of_variable(value, name) if reads or isinstance(value, Fault) else value, names_in(reads)))
        )
        return earlier[0][1]

    def _merged(self, name: str) -> Any:
        parts = [layer[name] for layer in reversed(self._layers) if name in layer]
        key = tuple(map(id, parts))
        if key not in self.memory.written:
            plain = (each.value if isinstance(each, Known) else each for each in parts)
            self.memory.written[key] = combined({name: each} for each in plain)[name], parts
        return self.memory.written[key][0]


def names_in(reads: Reads) -> frozenset[str]:
    """The host's own variables that were read, directly or not."""
    own = {name: found for (host, name), found in reads.items() if not host}
    return frozenset(own).union(*(found.rests_on for found in own.values()))


def _of_variable(value: Any, name: str) -> Any:
    """Before ansible-core 2.19 a variable fails as a whole if any part of it does."""
    gap = gap_in(value)
    if not isinstance(gap, Fault):
        return value
    if isinstance(value, Fault) or not dialect().keeps_types:
        return replace(gap, via=(name, *gap.via))
    if isinstance(value, dict):
        return {key: _of_variable(item, name) for key, item in value.items()}
    return [_of_variable(item, name) for item in value]


def _shape(value: Any) -> object:
    if isinstance(value, dict):
        return type(value), *((key, _shape(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return type(value), getattr(value, "maybe", ()), *map(_shape, value)
    return (type(value), value) if isinstance(value, str | int | float | Unknown | None) else id(value)


def _depth(part: object, value: Any) -> int:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 0 if part is value else 1 + min((_depth(part, item) for item in items), default=_KEPT)

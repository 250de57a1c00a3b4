# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The values of a rehearsal: plain data, what only the real run can tell, and what would fail."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Protocol, TypeGuard

HOLE = "\ufffc"
"""In a text, the place of a part that is not known."""
OMIT = "__omit_place_holder__"

UNDEFINED, BAD_TEMPLATE, NOT_BOOLEAN = "undefined", "bad_template", "not_boolean"
ASSERTION, FAIL_TASK, MISSING_FILE, BAD_FILE = "assertion", "fail_task", "missing_file", "bad_file"


@dataclass(frozen=True)
class Unknown:
    """A value that rests on what a module will return."""

    defined: bool = False
    """Whether it is known to be defined."""
    truth: bool | None = None
    text: str = field(default=HOLE, repr=False)


UNKNOWN = Unknown()
SOMETHING = Unknown(defined=True)


class Partial(dict[str, Any]):
    """A mapping that may have more keys than these."""


def is_whole_mapping(value: object) -> TypeGuard[dict[Any, Any]]:
    """Whether it is a mapping of which all keys are known. A subclass may have more."""
    return value.__class__ is dict


class GroupNames(list[str]):
    """A host's groups. It may also be in those of `maybe`, which may have holes."""

    maybe: tuple[str, ...] = ()

    def may_hold(self, name: object) -> bool:
        return name not in self and any(fnmatchcase(str(name), each.replace(HOLE, "*")) for each in self.maybe)


class Verbatim(str):
    """A text that Ansible does not turn into the list or mapping that it looks like."""

    __slots__ = ()


@dataclass(frozen=True)
class Fault:
    """Why a task would fail. As a value it is Jinja's undefined, which fails only where it is used.

    It quotes names, and never values: which of those are secret cannot be known.
    """

    cause: str
    seen: str
    """It completes a sentence about a task, a template or a variable: `reads x, which is not set`."""
    name: str = ""
    """What is not set, as the template spells it; or the condition that does not hold."""
    key: str = ""
    owner: object = field(default=None, repr=False, compare=False)
    """The mapping that lacks `key`."""
    host: str = ""
    """The one in whose `hostvars` it was looked for."""
    via: tuple[str, ...] = ()
    """The variables that led to it, the outermost first."""
    template: str = ""
    line: int = 0
    truth: bool | None = None
    """What was meant by a condition that gives no boolean."""


class FaultError(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.seen)
        self.fault = fault


class Names(Protocol):
    """The variables that a template sees."""

    def get(self, name: str) -> Any:
        """The variable's value; a Fault if it is not set."""

    def of_host(self, host: str, name: str) -> Any:
        """Likewise through `hostvars`."""

    def is_plain(self, name: str) -> bool:
        """Whether the variable is written without a template."""

    def look_up(self, plugin: str, terms: list[Any], options: Mapping[str, Any]) -> list[Any] | Unknown:
        """The results of a lookup."""


class View(ABC):
    """A mapping whose values are worked out one at a time, such as a host's entry of `hostvars`."""

    @abstractmethod
    def get(self, key: str, names: Names) -> Any: ...


def unset(name: str, **details: Any) -> Fault:
    return Fault(UNDEFINED, f"reads {name}, which is not set", name, **details)


def usable(value: Any) -> Any:
    if isinstance(value, Fault):
        raise FaultError(value)
    return value


def truth_of(value: Any) -> bool | None:
    """None if it is not known."""
    if isinstance(value, Unknown):
        return value.truth
    return isinstance(value, Partial | View) or bool(usable(value))


def gap_in(value: Any) -> Fault | Unknown | None:
    """What keeps `value` from being plain data: a Fault at any depth, or else something unknown."""
    if isinstance(value, str):
        return None
    if isinstance(value, Fault | Unknown):
        return value
    if isinstance(value, Partial | View):
        return SOMETHING
    if not isinstance(value, dict | list | tuple):
        return None
    gaps = [gap for gap in map(gap_in, value.values() if isinstance(value, dict) else value) if gap]
    return next((gap for gap in gaps if isinstance(gap, Fault)), SOMETHING if gaps else None)


def whole(value: Any) -> Any:
    """`value`, which may have unknown parts but none that fails."""
    usable(gap_in(value))
    return value


def member(owner: Any, key: Any, names: Names, *, attribute_first: bool = False) -> Any:
    """`owner.key` or `owner[key]`, by Jinja's rules. A Fault for a missing key has no name yet."""
    if isinstance(owner, Fault):
        return owner
    if isinstance(owner, Unknown) or isinstance(usable(key), Unknown):
        return UNKNOWN
    if isinstance(owner, View):
        return owner.get(str(key), names)
    is_attribute = isinstance(key, str) and hasattr(owner, key)
    if not (attribute_first and is_attribute):
        try:
            return owner[key]
        except (LookupError, TypeError):
            pass
    if is_attribute:
        return UNKNOWN if key.startswith("_") else getattr(owner, key)
    return UNKNOWN if isinstance(owner, Partial) else Fault(UNDEFINED, "", owner=owner)


def unrolled(result: Any) -> Any:
    """A list in place of what can be read only once, or follows a mapping."""
    return list(result) if isinstance(result, Iterator | KeysView | ValuesView | ItemsView | range) else result

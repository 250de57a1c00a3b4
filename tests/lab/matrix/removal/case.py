"""A case: one fault or oddity of a removal, how to set it up, and what pre_remove should say about it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from tests.lab.departure import Departure


@dataclass
class Invocation:
    """What the cases of one run share."""

    cleanup: ExitStack
    node: str | None = None
    """The variable, if it is not the list of the cases' hosts."""
    is_limited: bool = True
    """Whether --limit names those hosts, which saves bootstrapping all the others."""
    cached_facts: bool = True
    variables: dict[str, object] = field(default_factory=dict)


SetUp = Callable[[Departure, Invocation], None]


@dataclass(frozen=True)
class Case:
    set_up: SetUp
    is_broken: bool
    check: str
    cause: str
    party: str
    """Cases of one party share their runs, in which one host's failure does not stop the others."""
    control_plane: str = ""
    """The lab's own host that is removed; else a fresh worker is."""
    joins: bool = True
    spends_lab: bool = False

    @property
    def name(self) -> str:
        return self.set_up.__name__

    @property
    def summary(self) -> str:
        return " ".join((self.set_up.__doc__ or "").split()).removesuffix(".")


def broken(
    check: str, cause: str, *, party: str = "", control_plane: str = "", joins: bool = True, spends_lab: bool = False
) -> Callable[[SetUp], Case]:
    """A fault that `check` must block with `cause`."""
    return lambda set_up: Case(set_up, True, check, cause, party or set_up.__name__, control_plane, joins, spends_lab)


def odd(check: str = "", cause: str = "", *, joins: bool = True) -> Callable[[SetUp], Case]:
    """Something that works. With a `check`, it earns that warning."""
    return lambda set_up: Case(set_up, False, check, cause, "working", joins=joins)

"""A case: one fault or oddity, how to set it up, and what pre_scale should say about it."""

from __future__ import annotations

import ast
import hashlib
import inspect
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from tests.lab.hosts import Outage, Shape
from tests.lab.matrix.newcomer import Newcomer

SetUp = Callable[[Newcomer], None]
Key = TypeVar("Key")


@dataclass(frozen=True)
class Case:
    set_up: SetUp
    is_broken: bool
    check: str
    cause: str
    host: str
    """Cases of one host are set up together."""
    party: str
    """Hosts of one party share a run of scale.yml. A failure ends it for all, so all fail at one task, or none."""
    alone: bool
    """It is about the run as a whole, so other hosts of the run would hide it or be hit by it."""
    only_with_kubespray: str
    """Why `make test`, which has no kubespray, cannot show it."""
    afterwards: str = ""
    """The cause that post_scale must name after scale.yml."""
    shape: Shape = Shape.SINGLE
    outage: Outage = Outage.NONE

    @property
    def name(self) -> str:
        return self.set_up.__name__

    @property
    def summary(self) -> str:
        return " ".join((self.set_up.__doc__ or "").split()).removesuffix(".")


def broken(
    check: str, cause: str, *, party: str = "", alone: bool = False, only_with_kubespray: str = "", afterwards: str = ""
) -> Callable[[SetUp], Case]:
    """A fault that `check` must block with `cause`."""

    def declare(set_up: SetUp) -> Case:
        name = set_up.__name__
        return Case(set_up, True, check, cause, name, party or name, alone, only_with_kubespray, afterwards)

    return declare


def odd(
    check: str = "",
    cause: str = "",
    *,
    host: str = "",
    party: str = "",
    alone: bool = False,
    only_with_kubespray: str = "",
) -> Callable[[SetUp], Case]:
    """Something that works. With a `check`, it earns that warning; without, none."""

    def declare(set_up: SetUp) -> Case:
        name = set_up.__name__
        return Case(set_up, False, check, cause, host or name, party or name, alone, only_with_kubespray)

    return declare


def on(shape: Shape, outage: Outage = Outage.NONE) -> Callable[[Case], Case]:
    """For a case on three control planes."""
    reason = "only kubespray builds three control planes"
    return lambda case: replace(case, shape=shape, outage=outage, only_with_kubespray=reason)


def grouped(cases: Iterable[Case], key: Callable[[Case], Key]) -> dict[Key, list[Case]]:
    groups: dict[Key, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups


def fingerprint(cases: Iterable[Case]) -> str:
    """Changes with what the set-ups do, but not with their layout, wording or expectations."""
    return fingerprint_of(case.set_up for case in cases)


def fingerprint_of(set_ups: Iterable[Callable[..., object]]) -> str:
    steps = [step for set_up in set_ups for step in _steps(set_up)]
    return hashlib.sha256("\n".join(steps).encode()).hexdigest()[:16]


# Read once, at the start, so that a file edited during a long run does not relabel its results.
@cache
def _steps(function: Callable[..., object]) -> list[str]:
    """The statements of `function`, and of the functions of its own package that it calls."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    steps = [ast.unparse(node) for node in definition.body[1 if ast.get_docstring(definition) else 0 :]]
    for name in function.__code__.co_names:
        called = function.__globals__.get(name)
        if inspect.isfunction(called) and called.__globals__["__package__"] == function.__globals__["__package__"]:
            steps = steps + _steps(called)
    return steps

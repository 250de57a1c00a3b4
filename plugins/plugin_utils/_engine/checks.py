# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How a check is declared and found: `_checks/FAMILY/NAME.py` holds the check `FAMILY.NAME`.

For example:

    @check("host.example", "What holds when it passes.", fix="What to do, in general, when it does not.")
    def example(needs: Needs, listeners: Sequence[Listener]) -> Iterator[Finding]:
        yield problem(Status.FAIL, "a_cause", "what was seen, and what was expected", fix="the variable or command")

`grep -r -A1 @provides plugins/plugin_utils/_inputs` lists the inputs, and inputs.py has the forms for one that may be
missing, and for that of every host. A check runs for each host if one of its inputs differs between hosts, and else
once. Leave the host's name out of the message, so that equal findings merge. A stage takes in a new check of its
families by itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Generic, ParamSpec, Protocol

from ...module_utils._core.findings import Declaration, Finding

Inputs = ParamSpec("Inputs")

_FOLDER = Path(__file__).parents[1] / "_checks"


class _Declared(Protocol):
    @property
    def declared(self) -> Declaration: ...


@dataclass(frozen=True)
class Judge(Generic[Inputs]):
    """A pure function of inputs, which are named by their types. A check has one of these, or several."""

    declared: Declaration
    function: Callable[Inputs, Iterable[Finding]]
    alike_is_of_cluster: bool = False
    """Whether what it finds alike for every host is a finding about the cluster."""

    def __call__(self, *args: Inputs.args, **kwargs: Inputs.kwargs) -> list[Finding]:
        return list(map(self.declared.own, self.function(*args, **kwargs)))


def check(check_id: str, purpose: str, *, fix: str) -> Callable[[Callable[Inputs, Iterable[Finding]]], Judge[Inputs]]:
    """`purpose` says what holds when it passes, and `fix` what to do in general when it does not."""
    return part_of(Declaration(check_id, purpose, fix))


def part_of(
    other: Declaration | _Declared, *, alike_is_of_cluster: bool = False
) -> Callable[[Callable[Inputs, Iterable[Finding]]], Judge[Inputs]]:
    """For a check that is declared already: above in the file, or in module_utils for a public module."""
    declared = other if isinstance(other, Declaration) else other.declared
    return lambda function: Judge(declared, function, alike_is_of_cluster)


@cache
def check_ids() -> tuple[str, ...]:
    return tuple(sorted(f"{source.parent.name}.{source.stem}" for source in _FOLDER.glob("*/[a-z]*.py")))


@cache
def judges_of(check_id: str) -> tuple[Judge[...], ...]:
    members = vars(import_module(f".._checks.{check_id}", __package__)).values()
    return tuple(each for each in members if isinstance(each, Judge) and each.declared.id == check_id)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How an input is declared, and how it says that it cannot be had.

A provider that cannot give its input raises `MissingError` with a `skip`, or `BlockedError` with the id of the check
that explains why. The findings of the checks that need it then fold under that one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NewType, TypeVar

from ...module_utils._core.findings import Finding

Value = TypeVar("Value")
_Provider = TypeVar("_Provider", bound=Callable[..., object])

Host = NewType("Host", str)
"""The host that is being judged. Whatever rests on it is worked out once for each host, and all else once."""
Hosts = NewType("Hosts", tuple[str, ...])
"""Those that a stage gives a verdict for. Each stage provides them."""
Wanted = NewType("Wanted", frozenset[object])
"""The inputs that the checks need which are enabled for this host. Nothing else is asked of it."""
Exempt = NewType("Exempt", Mapping[str, Finding])
"""The checks that do not apply to this host, each with the `skip` that says why. A stage may provide it."""

FoundBy = NewType("FoundBy", partial[list[Finding]])
"""Call it with the id of a check and a host, for what that check has found."""


class Each(dict[str, Value]):
    """An input of all those hosts that have it, by host."""


class MissingError(Exception):
    """An input cannot be had. Each check that needs it gets `finding` as its own, or with None says nothing."""

    def __init__(self, finding: Finding | None = None) -> None:
        super().__init__()
        self.finding = finding


class BlockedError(MissingError):
    """An input cannot be had, and a finding of the check `check` says why."""

    def __init__(self, check: str) -> None:
        super().__init__()
        self.check = check


def provides(function: _Provider) -> _Provider:
    """Declare the function that gives the input of its return type. Its parameters are inputs, and may also be:

    - `X | None`: None if X cannot be had.
    - `Callable[[], X]`: X, only once it is called.
    - `Each[X]`: X of every host.
    - `Annotated[Sequence[Finding], "an.id"]`: what that check has found.
    """
    return provides_parts({})(function)


def provides_parts(parts: Mapping[object, str]) -> Callable[[_Provider], _Provider]:
    """Likewise for a function that gives several inputs. Its parameter `part` gets the name of the one asked for."""

    def declare(function: _Provider) -> _Provider:
        function.provided_parts = parts  # type: ignore[attr-defined]
        return function

    return declare

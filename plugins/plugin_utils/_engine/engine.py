# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Runs checks: works out the inputs that they name, and says why where one cannot be had."""

from __future__ import annotations

from collections import abc
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from ...module_utils._core.findings import Declaration, Finding, Status, about
from .checks import Judge, judges_of
from .faults import finding_of
from .inputs import BlockedError, Each, Exempt, FoundBy, Host, Hosts, MissingError, Wanted
from .policy import by_user

Result = TypeVar("Result")
Function = Callable[..., Any]

_INPUTS = Path(__file__).parents[1] / "_inputs"


class Engine:
    def __init__(
        self, folder: str, given: Mapping[object, object], skipped: Callable[[str | None], Container[str]]
    ) -> None:
        """The providers are those in `_inputs/FOLDER` and `run.py`. `skipped` is by host, or for the run."""
        self._providers = providers_in(folder)
        self._given, self._skipped = {**given, FoundBy: partial(self._found_by)}, skipped
        self._enabled: Sequence[str] = ()
        self._values: dict[tuple[object, str | None], object] = {}
        self._judged: dict[tuple[Judge[...], str | None], list[Finding]] = {}
        self._needs = cache(self._needs_of)
        self.faults: list[Finding] = []
        """Why providers have failed: bad input, or a defect."""

    def run(
        self, checks: Sequence[str], first: Iterable[object] = (), last: Iterable[object] = ()
    ) -> list[Finding] | None:
        """None if there is a fault in one of the inputs `first`, without which nothing can be said."""
        self._enabled = checks
        for kind in first:
            self._optional(kind, None)
            if self.faults:
                return None
        findings = [finding for check in checks for judge in judges_of(check) for finding in self._run(judge)]
        for kind in last:
            self._optional(kind, None)
        return findings

    def call(self, function: Callable[..., Result], given: Mapping[object, object]) -> Result:
        """`function` with the inputs that it names, among which may be those `given`."""
        self._given |= given
        return function(**self._arguments(function, None))

    def _run(self, judge: Judge[...]) -> list[Finding]:
        check, hosts = judge.declared.id, self._hosts()
        if Host not in self._needs(judge.function):
            is_skipped = all(check in self._skipped(host) for host in (None, *hosts))
            return [by_user(check)] if is_skipped else self._findings(judge, None)
        if isinstance(missing := self._values.get((Hosts, None)), MissingError):
            return self._excuse(judge.declared, missing, None)
        found = [[by_user(check)] if check in self._skipped(host) else self._findings(judge, host) for host in hosts]
        if judge.alike_is_of_cluster and found and all(each == found[0] for each in found):
            return found[0]
        return [finding for host, own in zip(hosts, found, strict=True) for finding in about(host, own)]

    def _findings(self, judge: Judge[...], host: str | None) -> list[Finding]:
        if why := self._exempt(host).get(judge.declared.id):
            return [judge.declared.own(why)]
        if (judge, host) not in self._judged:
            findings: list[Finding] = []
            try:
                findings.extend(map(judge.declared.own, judge.function(**self._arguments(judge.function, host))))
            except MissingError as missing:
                findings += self._excuse(judge.declared, missing, host)
            except Exception as error:  # noqa: BLE001 - one check's defect must not hide the others' findings
                findings.append(judge.declared.crashed(error))
            self._judged[judge, host] = findings
        return self._judged[judge, host]

    def _excuse(self, check: Declaration, missing: MissingError, host: str | None) -> list[Finding]:
        if not isinstance(missing, BlockedError):
            why = missing.finding
            return [check.blocked(why) if why.check else check.own(why)] if why else []
        roots = (each for each in self._found_by(missing.check, host) if each.root)
        why = min(roots, key=lambda each: each.status.rank)
        if why.status is Status.WARN:
            return [check.skipped(why.cause, f"not checked: {why.root}")]
        return [check.blocked(why)]

    def _found_by(self, check: str, host: str | None) -> list[Finding]:
        """Also for a check that is skipped, as what it would have found is still so."""
        scopes = ((judge, Host in self._needs(judge.function)) for judge in judges_of(check))
        found = (self._findings(judge, host if own else None) for judge, own in scopes if host or not own)
        return list(chain.from_iterable(found))

    def _exempt(self, host: str | None) -> Exempt:
        return Exempt((self._optional(Exempt, host) if host else None) or {})

    def _hosts(self) -> Hosts:
        return Hosts(self._optional(Hosts, None) or ())

    def _arguments(self, function: Function, host: str | None) -> dict[str, Any]:
        return {name: self._input(kind, host) for name, kind in _parameters(function).items()}

    def _input(self, kind: Any, host: str | None) -> Any:
        if kind in self._given:
            return self._given[kind]
        if kind in self._providers:
            return self._provided(kind, host if Host in self._needs(self._providers[kind]) else None)
        if kind is Host:
            return host
        if kind is Wanted:
            skipped, exempt = self._skipped(host), self._exempt(host)
            checks = (check for check in self._enabled if check not in skipped and check not in exempt)
            return frozenset().union(*(self._needs(judge.function) for check in checks for judge in judges_of(check)))
        origin, arguments = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            return self._optional(arguments[0], host)
        if origin is abc.Callable:
            return partial(self._input, arguments[1], host)
        if origin is Each:
            values = {each: self._optional(arguments[0], each) for each in self._hosts()}
            return Each({each: value for each, value in values.items() if value is not None})
        if origin is Annotated:
            return self._found_by(arguments[1], host)
        raise _NoProviderError(kind)

    def _optional(self, kind: object, host: str | None) -> Any:
        try:
            return self._input(kind, host)
        except (MissingError, _NoProviderError):
            return None

    def _provided(self, kind: object, host: str | None) -> object:
        if (kind, host) not in self._values:
            provider = self._providers[kind]
            try:
                self._values[kind, host] = provider(**self._arguments(provider, host))
            except MissingError as missing:
                self._values[kind, host] = missing
            except Exception as error:  # noqa: BLE001 - the checks that do not need this input go on
                self.faults.append(replace(finding_of(error), hosts=(host,) if host else ()))
                self._values[kind, host] = MissingError(self.faults[-1])
        if isinstance(value := self._values[kind, host], MissingError):
            raise value.with_traceback(None)
        return value

    def _needs_of(self, function: Function) -> frozenset[object]:
        """The inputs that `function` rests on, directly or not. Host is among them if it differs from host to host."""
        return frozenset().union(*map(self._with_needs, _parameters(function).values()))

    def _with_needs(self, kind: Any) -> frozenset[object]:
        if kind in self._providers:
            return self._needs(self._providers[kind]) | {kind}
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is Each:
            return self._with_needs(arguments[0]) - {Host}
        if origin is Annotated:
            return frozenset(
                {Host} & {need for judge in judges_of(arguments[1]) for need in self._needs(judge.function)}
            )
        if origin in (Union, UnionType, abc.Callable):
            return self._with_needs(arguments[origin is abc.Callable])
        return frozenset({Host if kind is Wanted else kind})


class _NoProviderError(LookupError):
    """The stage has no such input."""


@cache
def providers_in(folder: str) -> dict[object, Function]:
    """By the type that each provides."""
    names = ["run", *(f"{folder}.{source.stem}" for source in sorted((_INPUTS / folder).glob("*.py")))]
    modules = [import_module(f".._inputs.{name}", __package__) for name in names]
    providers: dict[object, Function] = {}
    for each in (each for module in modules for each in vars(module).values() if hasattr(each, "provided_parts")):
        parts = {kind: partial(each, part=name) for kind, name in each.provided_parts.items()}
        providers |= parts or {_hints(each)["return"]: each}
    return providers


@cache
def _hints(function: Function) -> dict[str, Any]:
    return get_type_hints(function, include_extras=True)


def _parameters(function: Function) -> dict[str, Any]:
    own, given = (function.func, function.keywords) if isinstance(function, partial) else (function, {})
    return {name: kind for name, kind in _hints(own).items() if name not in ("return", *given)}

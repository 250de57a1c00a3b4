# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""ARM's expressions: all are parsed, and only those that look a value up are resolved."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from ..model import Unknown

_TOKEN = re.compile(r"'(?:[^']|'')*'|-?\w+|\S")
_CONSTANTS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class Call:
    function: str
    """In lower case."""
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Member:
    """`owner.key` or `owner[key]`."""

    owner: Expression
    key: Expression


Expression = Call | Member | str | int | Unknown


def parse(text: str) -> Expression:
    """Any string of a template. One that is no expression stands for itself."""
    if not (text.startswith("[") and text.endswith("]")):
        return text
    if text.startswith("[["):
        return text[1:]
    tokens = deque(_TOKEN.findall(text[1:-1]))
    try:
        parsed = _expression(tokens)
    except (IndexError, ValueError, RecursionError):
        return Unknown()
    return Unknown() if tokens else parsed


def _expression(tokens: deque[str]) -> Expression:
    parsed = _term(tokens)
    while tokens and tokens[0] in (".", "["):
        if tokens.popleft() == ".":
            parsed = Member(parsed, tokens.popleft())
        else:
            parsed = Member(parsed, _expression(tokens))
            _take(tokens, "]")
    return parsed


def _term(tokens: deque[str]) -> Expression:
    first = tokens.popleft()
    if first.startswith("'") and first != "'":
        return first[1:-1].replace("''", "'")
    if not first.isidentifier():
        return int(first)
    while tokens[0] == ".":  # the template's own functions have a namespace
        first += tokens.popleft() + tokens.popleft()
    _take(tokens, "(")
    arguments: list[Expression] = []
    while tokens[0] != ")":
        if arguments:
            _take(tokens, ",")
        arguments.append(_expression(tokens))
    tokens.popleft()
    return Call(first.lower(), tuple(arguments))


def _take(tokens: deque[str], expected: str) -> None:
    if tokens.popleft() != expected:
        raise ValueError


class Scope:
    """The parameters and variables of one template. Every key, also inside a value, is in lower case."""

    def __init__(self, known: Mapping[tuple[str, str], object], written: Mapping[tuple[str, str], object]) -> None:
        """Both are by function and name, as `("variables", "pool")`. What is `written` may hold expressions."""
        self._known, self._written = dict(known), written

    def resolved(self, value: object) -> object:
        """`value`, with each expression in it replaced by its value or by Unknown."""
        if isinstance(value, dict):
            return {key: self.resolved(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.resolved(each) for each in value]
        return self.value_of(parse(value)) if isinstance(value, str) else value

    def value_of(self, expression: Expression) -> object:
        match expression:
            case Call("parameters" | "variables" as function, (argument,)):
                name = self.value_of(argument)
                return self._looked_up((function, name.lower())) if isinstance(name, str) else Unknown()
            case Call(function, arguments):
                return Unknown() if arguments else _CONSTANTS.get(function, Unknown())
            case Member(owner, key):
                return _member(self.value_of(owner), self.value_of(key))
        return expression

    def _looked_up(self, key: tuple[str, str]) -> object:
        if key not in self._known:
            self._known[key] = Unknown()  # for one that refers to itself
            self._known[key] = self.resolved(self._written.get(key, Unknown()))
        return self._known[key]


def _member(owner: object, key: object) -> object:
    if isinstance(owner, dict) and isinstance(key, str):
        return owner.get(key.lower(), Unknown())
    if isinstance(owner, list) and isinstance(key, int) and 0 <= key < len(owner):
        return owner[key]
    return Unknown()

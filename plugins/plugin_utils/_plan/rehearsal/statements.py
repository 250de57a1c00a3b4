# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Jinja's statements, run on their syntax tree. A part that may not be reached leaves a hole in the output."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

from jinja2 import nodes

from .expressions import Expressions, Macro, text_of
from .values import (
    BAD_TEMPLATE,
    SOMETHING,
    UNKNOWN,
    Fault,
    FaultError,
    Partial,
    Unknown,
    View,
    truth_of,
    unset,
    usable,
    whole,
)


class UnsupportedError(Exception):
    """The template has a statement whose effects are not followed, such as `extends`."""


class Statements(Expressions):
    line = 0
    """Of the part that was begun last."""

    def output(self, body: Sequence[nodes.Node]) -> list[Any]:
        """The values that `body` prints."""
        return [piece for node in body for piece in self._run(node)]

    def _run(self, node: nodes.Node) -> Iterator[Any]:
        self.line = node.lineno
        match node:
            case nodes.Output():
                for each in node.nodes:
                    self.line = each.lineno
                    yield whole(self.value(each))
            case nodes.If():
                yield from self._branches([node, *node.elif_], node.else_)
            case nodes.For(recursive=False):
                yield from self._loop(node)
            case nodes.FilterBlock():
                yield whole(self.filtered(node.filter, self._text(node.body)))
            case nodes.Include():  # it can set nothing here
                yield SOMETHING
            case nodes.With():
                values = [self.value(each) for each in node.values]
                with self._inner():
                    self._assign(nodes.Tuple(node.targets, "store"), values)
                    yield from self.output(node.body)
            case _:
                self._define(node)

    def _define(self, node: nodes.Node) -> None:
        match node:
            case nodes.Assign():
                value = self.value(node.node)
                self._assign(node.target, UNKNOWN if self.in_doubt else value)
            case nodes.AssignBlock():
                text = self._text(node.body)
                text = self.filtered(node.filter, text) if node.filter else text
                self._assign(node.target, UNKNOWN if self.in_doubt else text)
            case nodes.Macro():
                self.own[node.name] = Macro(partial(self._expand, node, list(self.own.maps)))
            case nodes.Import():
                self.own[node.target] = SOMETHING
            case nodes.FromImport():
                self.own.update({each if isinstance(each, str) else each[1]: SOMETHING for each in node.names})
            case nodes.ExprStmt():
                self.value(node.node)
            case _:
                raise UnsupportedError

    def _branches(self, branches: Sequence[nodes.If], otherwise: Sequence[nodes.Node]) -> list[Any]:
        for place, branch in enumerate(branches):
            self.line = branch.lineno
            holds = truth_of(self.value(branch.test))
            if holds is None:
                # For what they set, and so make unknown.
                self.perhaps(lambda body=branch.body: self.output(body))  # type: ignore[misc]
                self.perhaps(lambda rest=branches[place + 1 :]: self._branches(rest, otherwise))  # type: ignore[misc]
                return [SOMETHING]
            if holds:
                return self.output(branch.body)
        return self.output(otherwise)

    def _loop(self, node: nodes.For) -> list[Any]:
        items = self._items(node)
        if items is None:
            self.perhaps(lambda: self._turn(node, UNKNOWN, Partial()))
            return [SOMETHING]
        pieces: list[Any] = []
        for index, item in enumerate(items):
            left = len(items) - index
            loop = Partial(index=index + 1, index0=index, revindex=left, revindex0=left - 1, length=len(items))
            pieces += self._turn(node, item, Partial(loop, first=not index, last=left == 1))
        return pieces if items else self.output(node.else_)

    def _items(self, node: nodes.For) -> list[Any] | None:
        """None if they are not known."""
        given = usable(self.value(node.iter))
        if isinstance(given, Unknown | Partial | View):
            return None
        if not isinstance(given, list | tuple | dict | str | set):
            raise FaultError(Fault(BAD_TEMPLATE, "loops over a value that is no list"))

        def is_taken(item: Any) -> bool | None:
            with self._inner():
                self._assign(node.target, item)
                return truth_of(self.value(node.test))

        taken = [(item, is_taken(item) if node.test else True) for item in given]
        return None if any(holds is None for _item, holds in taken) else [item for item, holds in taken if holds]

    def _turn(self, node: nodes.For, item: Any, loop: Partial) -> list[Any]:
        with self._inner():
            self.own["loop"] = loop
            self._assign(node.target, item)
            return self.output(node.body)

    def _expand(self, macro: nodes.Macro, around: list[Any], arguments: list[Any], options: dict[str, Any]) -> Any:
        """It sees what was `around` its definition, and not what is around the call."""
        names = [each.name for each in macro.args]
        given = {"varargs": UNKNOWN, "kwargs": UNKNOWN, **dict(zip(names, arguments, strict=False)), **options}
        defaults = dict(zip(reversed(names), reversed(macro.defaults), strict=False))
        callers, self.own.maps = self.own.maps, [given, *around]
        try:
            for name in (name for name in names if name not in given):
                given[name] = self.value(defaults[name]) if name in defaults else unset(name)
            return self._text(macro.body)
        finally:
            self.own.maps = callers

    def _text(self, body: Sequence[nodes.Node]) -> str | Unknown:
        with self._inner():
            return text_of([piece for piece in self.output(body) if piece is not None])

    def _assign(self, target: nodes.Node, value: Any) -> None:
        match target:
            case nodes.Name(name=name):
                self.own[name] = value
            case nodes.NSRef(name=name, attr=key) if isinstance(self.own.get(name), SimpleNamespace):
                setattr(self.own[name], key, value)
            case nodes.Tuple(items=targets):
                parts = [UNKNOWN] * len(targets) if isinstance(usable(value), Unknown) else value
                if not isinstance(parts, list | tuple | str | dict) or len(parts) != len(targets):
                    raise FaultError(Fault(BAD_TEMPLATE, f"expects {len(targets)} values where there are not as many"))
                for each, part in zip(targets, parts, strict=True):
                    self._assign(each, part)

    @contextmanager
    def _inner(self) -> Iterator[None]:
        self.own.maps.insert(0, {})
        try:
            yield
        finally:
            del self.own.maps[0]

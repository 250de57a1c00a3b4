# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Follows a field that cannot be templated down to the variable that is to blame."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from jinja2 import nodes

from ..._ansible.template_inputs import names_in, parsed
from ..._ansible.templates import is_template
from ..._ansible.variables import Failure, Variables
from ..pin_faults import Cause, Fault

_PRINTABLE = re.compile(r"[\w.+-]{1,64}")
_UNKNOWN = Failure("not a plain chain of keys")


def faults_of(variables: Variables, name: str, written: object, failure: Failure) -> list[Fault]:
    """Why `written`, which is the variable `name` or a part of it, gave `failure`."""
    return list(_Search(variables).text(name, written, failure))


def pins_of(variables: Variables, written: object) -> list[str]:
    return sorted(name for name in variables.inputs(written) if name.endswith("_version") and name in variables)


def source_of(variables: Variables, name: str) -> str:
    """The pin that `name` merely repeats or shortens, as kube_major_version does kube_version; else `name`."""
    value = f"{variables.attempt(name)}."
    for pin in sorted(names_in(variables.written(name)) - {name}):
        if pin.endswith("_version") and f"{variables.attempt(pin)}.".startswith(value):
            return source_of(variables, pin)
    return name


def printable(value: object) -> str:
    """A version or an architecture. Anything else that stands in its place may be a secret."""
    if value is None or value == "":
        return "empty"
    return str(value) if _PRINTABLE.fullmatch(str(value)) else "malformed"


class _Search:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._visiting: set[str] = set()

    def text(self, name: str, written: object, failure: Failure) -> Iterator[Fault]:
        trees = [parsed(text) for text in _templates(written)]
        found = [fault for tree in trees if tree for fault in self._node(tree)]
        if None in trees:
            found = [Fault(Cause.UNRESOLVED, name, detail="its template has a syntax error")]
        if not (found or failure.unset):
            found = list(self._pins_that_are_not_text(written))
        yield from found or [Fault(Cause.UNRESOLVED, name, detail=failure.reason)]

    def _pins_that_are_not_text(self, written: object) -> Iterator[Fault]:
        """A filter that is given one fails before any table is looked at."""
        for pin in sorted(name for name in names_in(written) if name.endswith("_version")):
            value = self._variables.attempt(pin)
            if isinstance(value, float):
                yield Fault(Cause.FLOAT, pin, str(value))
            elif value is None:
                yield Fault(Cause.UNKNOWN_VERSION, pin, printable(value))
            elif not isinstance(value, str | Failure):
                yield Fault(Cause.UNRESOLVED, pin, detail="it is not a string")

    def _node(self, node: nodes.Node) -> Iterator[Fault]:
        if name := self._name(node):
            yield from self._variable(name)
        elif isinstance(node, nodes.CondExpr) and not isinstance(test := self._value(node.test), Failure):
            taken = node.expr1 if test else node.expr2
            yield from self._node(taken) if taken else ()
        elif isinstance(node, nodes.Filter) and node.name in ("default", "d"):
            yield from (fault for argument in node.args for fault in self._node(argument))
        elif isinstance(node, nodes.Getitem | nodes.Getattr) and (fault := self._absent_key(node)):
            yield fault
        elif not (isinstance(node, nodes.Test) and node.name in ("defined", "undefined")):
            yield from (fault for child in node.iter_child_nodes() for fault in self._node(child))

    def _variable(self, name: str) -> Iterator[Fault]:
        if name in self._variables and name not in self._visiting:
            value = self._variables.attempt(name)
            if isinstance(value, Failure):
                self._visiting.add(name)
                yield from self.text(name, self._variables.written(name), value)
                self._visiting.remove(name)

    def _value(self, node: nodes.Node) -> object:
        """The value of a constant, a variable or a chain of keys."""
        if isinstance(node, nodes.Const):
            return node.value
        if name := self._name(node):
            return self._variables.attempt(name)
        if isinstance(node, nodes.Add | nodes.Concat):
            parts = [self._value(part) for part in node.iter_child_nodes()]
            return "".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else _UNKNOWN
        if isinstance(node, nodes.Getitem | nodes.Getattr):
            table, key = self._value(node.node), self._key(node)
            if isinstance(table, Mapping) and isinstance(key, str | int | float):
                return table.get(key, _UNKNOWN)
        return _UNKNOWN

    def _name(self, node: nodes.Node) -> str:
        """The variable that `node` is, by its name or through `lookup('vars', ...)`; else empty."""
        match node:
            case nodes.Name(name=name) if name not in ("hostvars", "vars"):
                return name
            case nodes.Call(node=nodes.Name(name="lookup"), args=[nodes.Const(value="vars"), argument]):
                return found if isinstance(found := self._value(argument), str) else ""
        return ""

    def _key(self, node: nodes.Getitem | nodes.Getattr) -> object:
        return node.attr if isinstance(node, nodes.Getattr) else self._value(node.arg)

    def _absent_key(self, node: nodes.Getitem | nodes.Getattr) -> Fault | None:
        if not (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Name)):
            return None
        table, key = self._value(node.node), self._key(node)
        if not isinstance(table, Mapping) or not isinstance(key, str | int | float | None) or key in table:
            return None
        start = node.node
        while isinstance(start, nodes.Getitem | nodes.Getattr):
            start = start.node
        table_name = self._name(start)
        known = tuple(map(printable, table))
        if node.arg.name.endswith(("_arch", "_architecture")):
            return Fault(Cause.UNKNOWN_ARCHITECTURE, node.arg.name, printable(key), table_name, known)
        if not node.arg.name.endswith("_version"):
            return Fault(Cause.UNRESOLVED, node.arg.name, table=table_name, detail=f"it is no key of {table_name}")
        pin = source_of(self._variables, node.arg.name)
        value = self._variables.get(pin)
        return Fault(_cause(value, known), pin, printable(value), table_name, known)


def _cause(value: object, known: tuple[str, ...]) -> Cause:
    if isinstance(value, float):
        return Cause.FLOAT
    if known and re.match(r"[vV]\d", str(value)) and all(key[0].isdigit() for key in known):
        return Cause.LEADING_V
    if known and str(value)[:1].isdigit() and all(key.startswith("v") for key in known):
        return Cause.MISSING_V
    return Cause.UNKNOWN_VERSION


def _templates(written: object) -> Iterator[str]:
    if isinstance(written, Mapping | list):
        for item in written.values() if isinstance(written, Mapping) else written:
            yield from _templates(item)
    elif is_template(written):
        yield str(written)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Jinja's expressions, worked out on their syntax tree with three values: true, false and unknown.

Ansible's own templating has no unknown, runs every lookup, and compiles each template, which takes longer than all of
pre_scale may.
"""

from __future__ import annotations

import operator
from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from types import BuiltinMethodType, SimpleNamespace
from typing import Any, ClassVar

from jinja2 import nodes

from ..._ansible.jinja_plugins import dialect
from .filters import apply_filter, apply_test
from .values import (
    BAD_TEMPLATE,
    SOMETHING,
    UNDEFINED,
    UNKNOWN,
    Fault,
    FaultError,
    GroupNames,
    Names,
    Partial,
    Unknown,
    View,
    gap_in,
    is_whole_mapping,
    member,
    truth_of,
    unrolled,
    unset,
    usable,
    whole,
)

CHANGING_METHODS = ("append", "extend", "insert", "update", "setdefault", "pop", "remove", "sort", "reverse", "clear")
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gteq": operator.ge,
    "lt": operator.lt,
    "lteq": operator.le,
}
_LOOKUPS = ("lookup", "query", "q")
_FUNCTIONS: dict[str, Callable[..., Any]] = {"range": range, "dict": dict, "namespace": SimpleNamespace}
_UNFORESEEN_FUNCTIONS = ("now", "lipsum", "cycler", "joiner", "undef", "vars", "self", "caller", *_LOOKUPS, *_FUNCTIONS)
_NO_ELSE = object()
"""An inline `if` without an `else` gives an undefined that prints as nothing."""


class Macro:
    def __init__(self, call: Callable[[list[Any], dict[str, Any]], Any]) -> None:
        self.call = call


class Expressions:
    """Those of one template."""

    def __init__(self, names: Names, *, changes_values: bool = False) -> None:
        self.names, self._changes_values = names, changes_values
        self.own: ChainMap[str, Any] = ChainMap()
        """What the template itself has set."""
        self.in_doubt = False
        """Whether an unknown value decides if this part is reached."""

    def value(self, node: Any) -> Any:
        work = self._BY_NODE.get(type(node))
        found = work(self, node) if work else UNKNOWN
        return "" if found is _NO_ELSE else found

    def perhaps(self, work: Callable[[], Any]) -> Any:
        """The result of a part that may not be reached. If it fails, that is not certain."""
        before, self.in_doubt = self.in_doubt, True
        try:
            return work()
        except FaultError:
            return UNKNOWN
        finally:
            self.in_doubt = before

    def filtered(self, node: nodes.Filter, given: Any = None) -> Any:
        """`given` is the input of a filter block."""
        if isinstance(node.node, nodes.CondExpr) and node.name in ("default", "d"):
            given = self._conditional(node.node)
            given = UNKNOWN if given is _NO_ELSE else given  # the cores differ
        elif node.node:
            given = self.filtered(node.node, given) if isinstance(node.node, nodes.Filter) else self.value(node.node)
        arguments, options = self._arguments(node)
        return UNKNOWN if options is None else apply_filter(node.name, [given, *arguments], options, self.names)

    def _name(self, node: nodes.Name) -> Any:
        name = node.name
        if name in self.own:
            return self.own[name]
        found = self.names.get(name)
        if isinstance(found, Fault) and found.cause != UNDEFINED:
            raise FaultError(found)
        if isinstance(found, Fault) and name in _UNFORESEEN_FUNCTIONS:
            return UNKNOWN
        if self._changes_values:  # other templates share the value
            found = self.own.maps[-1][name] = _copied(found)
        return found

    def _member(self, node: nodes.Getattr | nodes.Getitem) -> Any:
        is_attribute = isinstance(node, nodes.Getattr)
        owner, key = self.value(node.node), node.attr if isinstance(node, nodes.Getattr) else self.value(node.arg)
        found = member(owner, key, self.names, attribute_first=is_attribute)
        if isinstance(found, Fault) and not found.seen:
            is_named = isinstance(node, nodes.Getattr) or isinstance(node.arg, nodes.Const)
            return unset(spelling(node), owner=found.owner, key=str(key) if is_named else "")
        return found

    def _slice(self, node: nodes.Slice) -> Any:
        bounds = [each and self.value(each) for each in (node.start, node.stop, node.step)]
        return usable(gap_in(bounds)) or slice(*bounds)

    def _mapping(self, node: nodes.Dict) -> Any:
        keys = [self.value(pair.key) for pair in node.items]
        values = [self.value(pair.value) for pair in node.items]
        return usable(gap_in(keys)) or _computed(dict, zip(keys, values, strict=True))

    def _conditional(self, node: nodes.CondExpr) -> Any:
        holds = truth_of(self.value(node.test))
        if holds is None:
            return UNKNOWN
        taken = node.expr1 if holds else node.expr2
        return self.value(taken) if taken else _NO_ELSE

    def _either(self, node: nodes.And | nodes.Or) -> Any:
        deciding, left = isinstance(node, nodes.Or), self.value(node.left)
        holds = truth_of(left)
        if holds is not None:
            return left if holds is deciding else self.value(node.right)
        decides = self.perhaps(lambda: truth_of(self.value(node.right))) is deciding
        return Unknown(defined=True, truth=deciding if decides else None)

    def _negation(self, node: nodes.Not) -> Any:
        holds = truth_of(self.value(node.node))
        return SOMETHING if holds is None else not holds

    def _signed(self, node: nodes.Neg | nodes.Pos) -> Any:
        return _operation(node.operator, 0, self.value(node.node))

    def _joined(self, node: nodes.Concat) -> Any:
        return text_of([whole(self.value(each)) for each in node.nodes])

    def _comparison(self, node: nodes.Compare) -> Any:
        left = self.value(node.expr)
        for operand in node.ops:
            right = self.value(operand.expr)
            if operand.op in ("in", "notin"):
                holds = self._contains(right, left)
                holds = holds if isinstance(holds, Unknown) or operand.op == "in" else not holds
            else:
                holds = _operation(operand.op, left, right)
            if holds is not True:
                break
            left = right
        return holds

    def _contains(self, container: Any, item: Any) -> Any:
        if isinstance(container, Partial | View):
            return apply_test("defined", [member(container, item, self.names)], {})
        if isinstance(container, dict):
            return usable(gap_in(item)) or _computed(operator.contains, container, item)
        if isinstance(container, GroupNames) and container.may_hold(item):
            return SOMETHING
        if container in ([], ()):
            return False
        if isinstance(container, list) and not gap_in(item) and item in container:
            return True
        return usable(gap_in([item, container])) or _computed(operator.contains, container, item)

    def _test(self, node: nodes.Test) -> Any:
        tested, (arguments, options) = self.value(node.node), self._arguments(node)
        return UNKNOWN if options is None else apply_test(node.name, [tested, *arguments], options)

    def _call(self, node: nodes.Call) -> Any:
        name = node.node.name if isinstance(node.node, nodes.Name) and node.node.name not in self.own else ""
        arguments, options = self._arguments(node)
        if options is None:
            return UNKNOWN
        if name in _LOOKUPS:
            return self._looked_up(arguments, options, as_list=name != "lookup")
        if name in _FUNCTIONS:
            return usable(gap_in(arguments)) or _computed(_FUNCTIONS[name], *arguments, **options)
        if isinstance(node.node, nodes.Getattr):
            return self._method(node.node, arguments, options)
        function = usable(self.value(node.node))
        return function.call(arguments, options) if isinstance(function, Macro) else UNKNOWN

    def _method(self, node: nodes.Getattr, arguments: list[Any], options: dict[str, Any]) -> Any:
        owner = self.value(node.node)
        if isinstance(owner, Fault):
            return owner if dialect().keeps_types else usable(owner)
        if node.attr == "get" and isinstance(owner, Partial | View) and arguments:
            found = member(owner, arguments[0], self.names)
            return apply_filter("default", [found, (*arguments, None)[1]], {}, self.names)
        changes = node.attr in CHANGING_METHODS
        unsure = self.in_doubt or (node.attr != "append" and any(isinstance(each, Unknown) for each in arguments))
        if changes and unsure:
            self._forget(owner)
            return SOMETHING
        # Before core 2.19 the text of a fact is of a class with methods of its own, which only keep its type.
        method = getattr(str.__getitem__(owner, slice(None)) if isinstance(owner, str) else owner, node.attr, None)
        if isinstance(owner, Unknown | Partial | View) or (method and not isinstance(method, BuiltinMethodType)):
            return UNKNOWN
        if method is None:
            raise FaultError(Fault(BAD_TEMPLATE, f"calls {spelling(node)}, which a value of that type does not have"))
        compared = () if changes else arguments[:1] if node.attr == "get" else [arguments, options]
        return usable(gap_in(compared)) or _computed(method, *arguments, **options)

    def _forget(self, changed: Any) -> None:
        for own in self.own.maps if isinstance(changed, dict | list) else ():
            own.update({name: SOMETHING for name, value in own.items() if _has_part(value, changed)})

    def _looked_up(self, arguments: list[Any], options: dict[str, Any], *, as_list: bool) -> Any:
        as_list = bool(options.pop("wantlist", as_list))
        if gap := gap_in(arguments):
            return UNKNOWN if isinstance(gap, Unknown) or "first_found" in str(arguments[0]) else gap
        found = self.names.look_up(str(arguments[0]), arguments[1:], options)
        if as_list or isinstance(found, Unknown) or not found:
            return found
        if len(found) == 1:
            return found[0]
        return ",".join(found) if all(isinstance(each, str) for each in found) else found

    def _arguments(self, node: nodes.Call | nodes.Filter | nodes.Test) -> tuple[list[Any], dict[str, Any] | None]:
        """The options are None if it is not known which arguments there are."""
        arguments = [self.value(each) for each in node.args]
        options = {str(each.key): self.value(each.value) for each in node.kwargs}
        more = usable(self.value(node.dyn_args)) if node.dyn_args else []
        further = usable(self.value(node.dyn_kwargs)) if node.dyn_kwargs else {}
        if not (isinstance(more, list | tuple) and is_whole_mapping(further)):
            return [], None
        return [*arguments, *more], options | further

    _BY_NODE: ClassVar[dict[type, Callable[[Expressions, Any], Any]]] = {
        nodes.Const: lambda _self, node: node.value,
        nodes.TemplateData: lambda _self, node: node.data,
        nodes.Name: _name,
        nodes.List: lambda self, node: [self.value(each) for each in node.items],
        nodes.Tuple: lambda self, node: tuple(self.value(each) for each in node.items),
        nodes.Dict: _mapping,
        nodes.Getattr: _member,
        nodes.Getitem: _member,
        nodes.Slice: _slice,
        nodes.CondExpr: _conditional,
        nodes.And: _either,
        nodes.Or: _either,
        nodes.Not: _negation,
        nodes.Neg: _signed,
        nodes.Pos: _signed,
        nodes.Concat: _joined,
        nodes.Compare: _comparison,
        nodes.Filter: filtered,
        nodes.Test: _test,
        nodes.Call: _call,
        **dict.fromkeys(
            (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow),
            lambda self, node: _operation(node.operator, self.value(node.left), self.value(node.right)),
        ),
    }


def spelling(node: nodes.Node) -> str:
    """A variable and its keys, as a message may show them."""
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=owner, attr=key):
            return f"{spelling(owner)}.{key}"
        case nodes.Getitem(node=owner, arg=nodes.Const(value=key)):
            return f"{spelling(owner)}[{key!r}]"
        case nodes.Getitem(node=owner, arg=key):
            return f"{spelling(owner)}[{spelling(key)}]"
    return "(...)"


def text_of(pieces: list[Any]) -> str | Unknown:
    gaps = [gap_in(piece) for piece in pieces]
    text = "".join(
        gap.text if isinstance(gap, Unknown) else str(piece) for piece, gap in zip(pieces, gaps, strict=True)
    )
    return replace(SOMETHING, text=text) if any(gaps) else text


def _operation(symbol: str, left: Any, right: Any) -> Any:
    joins_lists = symbol == "+" and isinstance(left, list) and isinstance(right, list)
    if not joins_lists and usable(gap_in([left, right])):
        return SOMETHING
    return _computed(_OPERATORS[symbol], left, right)


def _computed(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    try:
        return unrolled(function(*arguments, **options))
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
        kinds = " and ".join(dict.fromkeys(type(each).__name__ for each in arguments)) or "nothing"
        raise FaultError(Fault(BAD_TEMPLATE, f"applies {function.__name__} to {kinds}, which fails")) from None


def _copied(value: Any) -> Any:
    if is_whole_mapping(value):
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list) else value


def _has_part(value: Any, part: Any) -> bool:
    value = vars(value) if isinstance(value, SimpleNamespace) else value
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return value is part or any(_has_part(item, part) for item in items)

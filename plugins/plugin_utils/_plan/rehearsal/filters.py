# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Filters and tests, on values that may be unknown or not set. Plain data goes to Ansible's own plugins."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

from jinja2 import Undefined

from ..._ansible.jinja_plugins import dialect, plugin_function, through_ansible
from ..._ansible.variables import Failure, plain_data
from .values import (
    BAD_TEMPLATE,
    SOMETHING,
    UNDEFINED,
    UNKNOWN,
    Fault,
    FaultError,
    Names,
    Partial,
    Unknown,
    Verbatim,
    View,
    gap_in,
    member,
    truth_of,
    unrolled,
    unset,
    usable,
)

_BUILTIN = "ansible.builtin."
# They give another result each time, or look at the controller's files, which the run may change.
_UNSTEADY = {
    False: {"random", "shuffle", "password_hash", "vault", "fileglob", "realpath", "strftime", "random_mac"},
    True: {"exists", "file", "is_file", "directory", "is_dir", "link", "is_link", "link_exists", "mount", "same_file"},
}
# They move the parts of a list or mapping, and look at none.
_REARRANGING = {"dict2items", "combine", "length", "count", "list", "first", "last", "reverse"}
_OF_TEXT = {"string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml"}
_OF_TYPE = {"none", "string", "mapping", "sequence", "number", "integer", "float", "boolean", "true", "false", "sameas"}
_Options = Mapping[str, Any]
_results: dict[tuple[str, bool, str], Any] = {}


def apply_filter(name: str, arguments: list[Any], options: _Options, names: Names) -> Any:
    """`arguments` start with the filter's input."""
    short = name.removeprefix(_BUILTIN)
    if short in ("default", "d"):
        return _default(*arguments, **options)
    if isinstance(arguments[0], Fault):
        may_take_it = short == "type_debug" or plugin_function(name, is_test=False) is None
        return UNKNOWN if may_take_it else arguments[0]
    if isinstance(arguments[0], Unknown):
        return UNKNOWN
    if short in _OWN:
        return _OWN[short](names, *arguments, **options)
    moves = short in _REARRANGING and not any(isinstance(each, Unknown | Fault | Partial | View) for each in arguments)
    gap = None if moves and not options else gap_in([arguments, options])
    if gap:
        return gap
    result = _call(name, arguments, options, is_test=False)
    return Verbatim(result) if short in _OF_TEXT and isinstance(result, str) else result


def apply_test(name: str, arguments: list[Any], options: _Options) -> Any:
    short, value = name.removeprefix(_BUILTIN), arguments[0]
    if short in ("defined", "undefined"):
        is_unsure = isinstance(value, Unknown) and not value.defined
        return SOMETHING if is_unsure else _is_unset(value) == (short == "undefined")
    if short in _OF_TYPE and isinstance(value, Fault):
        return SOMETHING if dialect().keeps_types else False
    if short in _OF_TYPE and isinstance(value, dict | list):
        return _call(name, [type(value)(), *arguments[1:]], options, is_test=True)
    return usable(gap_in([arguments, options])) or _call(name, arguments, options, is_test=True)


def _call(name: str, arguments: list[Any], options: _Options, *, is_test: bool) -> Any:
    short, function = name.rpartition(".")[2], plugin_function(name, is_test=is_test)
    # Before ansible-core 2.19 the type of a text tells where it came from.
    is_typed = short == "type_debug" and not isinstance(arguments[0], bool | int | float | list | dict | None)
    if function is None or short in _UNSTEADY[is_test] or is_typed:
        return UNKNOWN if function is None else SOMETHING
    if "." not in name.removeprefix(_BUILTIN):
        return _result(function, name, arguments, options, is_test=is_test)
    # Those of ansible.utils read their own documentation at each call.
    key = name, is_test, repr((arguments, options))
    if key not in _results:
        _results[key] = _result(function, name, arguments, options, is_test=is_test)
    return _results[key]


def _result(function: Callable[..., Any], name: str, arguments: list[Any], options: _Options, *, is_test: bool) -> Any:
    with suppress(Exception):  # it may only miss what Ansible sets up around it, so Ansible decides
        result = unrolled(function(*arguments, **options))
        if isinstance(result, str | int | float | list | dict | tuple | set | Unknown | Fault | View | None):
            return result
        if not isinstance(result, Undefined):  # such as a date
            return SOMETHING
    if gap := gap_in(arguments):
        return gap
    expression = f"arguments[0] {'is' if is_test else '|'} {name}(*arguments[1:], **options)"
    result = through_ansible(expression, plain_data(arguments), plain_data(options))
    if not isinstance(result, Failure):
        return result
    kind = "test" if is_test else "filter"
    if result.undefined:
        return Fault(UNDEFINED, f"gets no value from the {kind} {name}", name)
    raise FaultError(Fault(BAD_TEMPLATE, f"gives the {kind} {name} a value that it cannot take", name))


def _is_unset(value: Any) -> bool:
    if isinstance(value, Fault) and value.cause != UNDEFINED:
        raise FaultError(value)
    return isinstance(value, Fault)


def _default(value: Any, default_value: Any = "", boolean: Any = False) -> Any:
    if isinstance(value, Unknown):
        is_kept = value.defined and not boolean
        return value if is_kept else UNKNOWN if isinstance(default_value, Fault) else SOMETHING
    return default_value if _is_unset(value) or (boolean and not truth_of(value)) else value


def _ternary(_names: Names, value: Any, true_val: Any, false_val: Any, none_val: Any = None) -> Any:
    return none_val if value is None and none_val is not None else true_val if truth_of(value) else false_val


def _extract(names: Names, item: Any, container: Any, morekeys: Any = None) -> Any:
    more = morekeys if isinstance(morekeys, list) else [] if morekeys is None else [morekeys]
    return _path(container, [item, *more], names, "an item that extract looks for")


def _path(value: Any, keys: list[Any], names: Names, shown: str) -> Any:
    found = reduce(lambda owner, key: member(owner, key, names), keys, value)
    return replace(unset(shown), owner=found.owner) if isinstance(found, Fault) and not found.seen else found


def _attribute(value: Any, attribute: Any, names: Names) -> Any:
    keys = [int(part) if part.isdigit() else part for part in str(attribute).split(".")]
    return UNKNOWN if isinstance(attribute, Unknown) else _path(value, keys, names, f"an item's {attribute}")


def _items(value: Any) -> list[Any] | None:
    """None if they are not known."""
    if isinstance(value, Partial | View):
        return None
    try:
        return list(value or ())
    except TypeError:
        raise FaultError(Fault(BAD_TEMPLATE, "uses a single value as a list")) from None


def _map(names: Names, value: Any, *arguments: Any, **options: Any) -> Any:
    items = _items(value)
    if items is None or (arguments and not isinstance(arguments[0], str)):
        return SOMETHING
    if arguments:
        return [apply_filter(arguments[0], [item, *arguments[1:]], options, names) for item in items]
    found = [_attribute(item, options.get("attribute"), names) for item in items]
    return found if options.get("default") is None else [_default(each, options["default"]) for each in found]


def _selecting(*, keeps: bool, by_attribute: bool) -> Callable[..., Any]:
    def select(names: Names, value: Any, *arguments: Any, **options: Any) -> Any:
        def holds(item: Any) -> bool | None:
            tested, test = (_attribute(item, arguments[0], names), arguments[1:]) if by_attribute else (item, arguments)
            return truth_of(apply_test(str(test[0]), [tested, *test[1:]], options) if test else tested)

        items = _items(value)
        verdicts = [None] if items is None else list(map(holds, items))
        if None in verdicts:
            return SOMETHING
        return [item for item, verdict in zip(items or (), verdicts, strict=True) if verdict is keeps]

    return select


_OWN: dict[str, Callable[..., Any]] = {
    "ternary": _ternary,
    "extract": _extract,
    "map": _map,
    "select": _selecting(keeps=True, by_attribute=False),
    "reject": _selecting(keeps=False, by_attribute=False),
    "selectattr": _selecting(keeps=True, by_attribute=True),
    "rejectattr": _selecting(keeps=False, by_attribute=True),
}

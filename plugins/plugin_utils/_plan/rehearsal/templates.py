# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""From a template, a condition or a template's file to its value, by the rules of the running ansible-core."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes

from ..._ansible.jinja_plugins import dialect
from ..._ansible.template_inputs import parsed
from ..._ansible.templates import HEADER, is_template
from ..._ansible.variables import plain_data
from .expressions import CHANGING_METHODS, text_of
from .statements import Statements, UnsupportedError
from .values import (
    BAD_TEMPLATE,
    NOT_BOOLEAN,
    SOMETHING,
    Fault,
    FaultError,
    Names,
    Unknown,
    Verbatim,
    View,
    truth_of,
    usable,
)

_Options = tuple[tuple[str, Any], ...]
_JSON_WORDS = {"true": True, "false": False, "null": None}
SYNTAX_OPTIONS = (
    *("trim_blocks", "lstrip_blocks", "variable_start_string", "variable_end_string"),
    *("block_start_string", "block_end_string", "comment_start_string", "comment_end_string"),
)


def value_of(written: Any, names: Names) -> Any:
    """Of a variable or an argument as it is written. Each part that fails is a Fault in its place."""
    if isinstance(written, Mapping):
        return {plain_data(key): value_of(item, names) for key, item in written.items()}
    if isinstance(written, list | tuple):
        return [value_of(item, names) for item in written]
    if isinstance(written, date | bytes | set):
        return SOMETHING
    try:
        if is_template(written):
            return _inline(written, names)
        value = plain_data(written)
    except FaultError as error:
        return error.fault
    except Exception:  # noqa: BLE001 - vaulted, and no password opens it; the real run may be given one
        return SOMETHING
    is_vaulted = isinstance(value, str) and not isinstance(written, str)
    return SOMETHING if is_vaulted and "{" in value else value


def holds(condition: Any, names: Names) -> bool | None:
    """Of a `when`, or the like. None if it is not known."""
    if condition is None or isinstance(condition, bool):
        return condition is not False
    text = str(condition).strip()
    if not is_template(condition):
        return _holds(text, names)
    if dialect().keeps_types and not (text.startswith("{") and text.endswith("}")):
        return None
    value = usable(value_of(condition, names))
    if isinstance(value, Unknown | bool) or not value:
        return truth_of(value)
    try:
        return _holds(str(value), names)
    except FaultError as error:  # it would quote the value
        seen = f"takes the value of {text} for a condition, and that fails"
        raise FaultError(Fault(error.fault.cause, seen, truth=error.fault.truth)) from None


def _holds(text: str, names: Names) -> bool | None:
    tree = _tree(f"{{% if {text} %}}{{% endif %}}", ()) if text else None
    value = _statements(text, names).value(tree.body[0].test) if tree else True  # type: ignore[attr-defined]
    if dialect().wants_booleans and not isinstance(usable(value), bool | Unknown):
        seen = f"has the condition {text}, which gives a {type(value).__name__}; this Ansible takes only true or false"
        raise FaultError(Fault(NOT_BOOLEAN, seen, truth=bool(value)))
    return truth_of(value)


def rendered(path: Path, names: Names, options: Mapping[str, Any]) -> str | Unknown:
    """The text of a template's file. `options` are those of the module `template`."""
    text = _file(path)
    statements = _statements(text, names)
    try:
        tree = _tree(text, tuple((name, options[name]) for name in SYNTAX_OPTIONS if name in options))
        return _with_newlines(text_of([each for each in statements.output(tree.body) if each is not None]), text)  # type: ignore[no-any-return]
    except UnsupportedError:
        return SOMETHING
    except FaultError as error:
        fault = error.fault
        if fault.template:  # it is in a file that this one looks up
            raise
        line = fault.line or statements.line + text.startswith(HEADER)
        raise FaultError(replace(fault, template=str(path), line=line)) from None


def _inline(text: str, names: Names) -> Any:
    tree = _tree(_escaped(text), ())
    try:
        pieces = _statements(text, names).output(tree.body)
    except UnsupportedError:
        return SOMETHING
    if len(pieces) == 1 and isinstance(pieces[0], Unknown):
        return replace(pieces[0], defined=False)
    if dialect().keeps_types:
        pieces = [each for each in pieces if each is not None]
        return _with_newlines(pieces[0] if len(pieces) == 1 else text_of(pieces) if pieces else None, text)
    match tree.body, pieces:
        case [nodes.Output(nodes=[nodes.Name(name=name)])], [int() | float() | None] if names.is_plain(name):
            return pieces[0]
    return _with_newlines(_converted(pieces), text)


def _converted(pieces: list[Any]) -> Any:
    """Before ansible-core 2.19 a template gives text, unless that looks like a list, a mapping or a boolean."""
    native = dialect().native
    if len(pieces) == 1:
        only = pieces[0]
        if isinstance(only, View):
            return SOMETHING
        if isinstance(only, Verbatim | bool | list | dict) or (native and not isinstance(only, str)):
            return only
    if native and not pieces:
        return None
    text = text_of([each for each in pieces if native or each is not None])
    if isinstance(text, str) and (native or text.startswith(("{", "[")) or text in ("True", "False")):
        with suppress(TypeError, ValueError, SyntaxError, MemoryError):
            tree = ast.parse(text, mode="eval")
            literal = ast.literal_eval(tree if native else _Json().visit(tree))
            return text if isinstance(literal, str) else literal
    return text


class _Json(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def _with_newlines(value: Any, source: str) -> Any:
    """Ansible gives a text the line ends back that Jinja has taken from its end."""
    if not (isinstance(value, str) and source.endswith("\n")):
        return value
    wanted, left = (len(each) - len(each.rstrip("\n")) for each in (source, value))
    return value + "\n" * (wanted - left)


def _statements(text: str, names: Names) -> Statements:
    return Statements(names, changes_values=_may_change_values(text))


@cache
def _may_change_values(text: str) -> bool:
    return any(f".{method}" in text for method in CHANGING_METHODS)


@cache
def _file(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape")


@cache
def _escaped(text: str) -> str:
    """In YAML, a backslash in a string between `{{` and `}}` stands for itself."""
    if "\\" not in text or text.startswith(HEADER):
        return text
    tokens, is_inside = [], False
    with suppress(TemplateSyntaxError):
        for _line, kind, token in Environment(keep_trailing_newline=True).lex(text):  # noqa: S701
            is_inside = kind == "variable_begin" or (is_inside and kind != "variable_end")
            tokens.append(token.replace("\\", "\\\\") if is_inside and kind == "string" else token)
        return "".join(tokens)
    return text


@cache
def _tree(text: str, options: _Options) -> nodes.Template:
    if not options and (tree := parsed(text.removesuffix("\n"))):
        return tree
    settings = {"trim_blocks": True, "extensions": dialect().extensions, **dict(options)}
    try:
        if text.startswith(HEADER):
            header, _newline, text = text.removeprefix(HEADER).partition("\n")
            pairs = (pair.partition(":") for pair in header.split(","))
            settings |= {name.strip(): ast.literal_eval(value.strip()) for name, _colon, value in pairs}
        return Environment(**settings).parse(text)  # noqa: S701
    except (TemplateSyntaxError, SyntaxError, ValueError, TypeError) as error:
        raise FaultError(Fault(BAD_TEMPLATE, "is not valid Jinja", line=getattr(error, "lineno", 0))) from None

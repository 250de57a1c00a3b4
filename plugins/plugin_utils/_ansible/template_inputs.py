# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a template reads, found by Jinja's parser without running it. Whatever is in doubt may read anything."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.loader import filter_loader, test_loader
from jinja2 import Environment, TemplateSyntaxError, nodes, pass_context

from .templates import HEADER, is_template

ANYTHING = "<anything>"
"""Among the names that a template reads: it can reach variables that it does not name, or may have effects."""
FACT = "ansible_facts."
"""Before the name of a single fact that a template reads. No two hosts have all their facts in common."""
WILDCARD = "*"
"""In a name that a template puts together for `lookup('vars')`, a part that is not constant."""

_PARSER = Environment(keep_trailing_newline=True, trim_blocks=True)  # noqa: S701 - it renders nothing
_LOOKUPS = ("lookup", "query", "q")
_FILE_LOOKUPS = {"file", "ini", "csvfile", "first_found", "fileglob", "unvault"}
_BUILTIN = "ansible.builtin."
# The filters that take the name of another plugin: its loader, and its place among the arguments.
_CALLERS = {
    "map": (filter_loader, 0),
    "select": (test_loader, 0),
    "reject": (test_loader, 0),
    "selectattr": (test_loader, 1),
    "rejectattr": (test_loader, 1),
}
_TAKES_CONTEXT = vars(pass_context(lambda: None))


def names_in(value: object) -> frozenset[str]:
    """At least the variables that the templates in `value` read, not counting what those read in turn."""
    if isinstance(value, str):
        return _names_in_text(value) if is_template(value) else frozenset()
    if isinstance(value, Mapping):
        value = list(value.values())
    return frozenset().union(*map(names_in, value)) if isinstance(value, list | tuple | set) else frozenset()


def may_use_paths(value: object) -> bool:
    """Whether `value` names `playbook_dir`, or has a lookup that only reads a file."""
    if isinstance(value, Mapping | list):
        return any(map(may_use_paths, value.values() if isinstance(value, Mapping) else value))
    tree = parsed(value) if isinstance(value, str) and is_template(value) else None
    calls = (call for call in (tree.find_all(nodes.Call) if tree else ()) if getattr(call.node, "name", "") in _LOOKUPS)
    plugins = {str(getattr(first, "value", "")).removeprefix(_BUILTIN) for call in calls for first in call.args[:1]}
    return plugins <= _FILE_LOOKUPS and bool(plugins or "playbook_dir" in names_in(value))


@cache
def parsed(text: str) -> nodes.Template | None:
    """None for a syntax error, for the tags of an extension, and for delimiters that a header has changed."""
    try:
        return None if text.startswith(HEADER) else _PARSER.parse(text)
    except TemplateSyntaxError:
        return None


def interpolate(text: str, values: Mapping[str, object]) -> str | None:
    """The result of a template that only puts strings into text, or None for any other.

    Most of kubespray's templates are of this kind, and compiling one costs many times as much as this.
    """
    match parsed(text):
        case nodes.Template(body=[nodes.Output(nodes=pieces)]):
            parts = [_piece(piece, values) for piece in pieces]
        case _:
            return None
    if not all(isinstance(part, str) for part in parts):
        return None
    result = "".join(map(str, parts))
    # Some cores turn a result into the Python literal that it looks like. These look like none.
    is_plain = result[:1].isalpha() or result.startswith("/")
    is_plain = is_plain and not result.startswith(("True", "False", "None", "set"))
    return result if is_plain and set(result).isdisjoint("'\"\r\n") else None


def _piece(node: nodes.Node, values: Mapping[str, object]) -> object:
    if isinstance(node, nodes.TemplateData):
        return node.data
    return values.get(node.name) if isinstance(node, nodes.Name) else None


@cache
def _names_in_text(text: str) -> frozenset[str]:
    tree = parsed(text)
    return frozenset(_names(tree) if tree else [ANYTHING])


def _names(node: nodes.Node) -> Iterator[str]:
    below = list(node.iter_child_nodes())
    match node:
        case nodes.Name(name=name):
            yield ANYTHING if name in _LOOKUPS else name
        case (
            nodes.Getattr(node=nodes.Name(name="ansible_facts"), attr=str(key))
            | nodes.Getitem(node=nodes.Name(name="ansible_facts"), arg=nodes.Const(value=str(key)))
        ) if not hasattr(dict, key):
            yield FACT + key
            return
        case nodes.Call(node=nodes.Name(name=name)) if name in _LOOKUPS:
            yield from _looked_up(node)
            below.remove(node.node)
        case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends():
            yield ANYTHING
        case nodes.Filter() | nodes.Test() if _sees_variables(node):
            yield ANYTHING
        # A lookup may run a constant as a template of its own.
        case nodes.Const(value=str(text)) | nodes.TemplateData(data=text) if "{" in text and _opens_template(text):
            yield ANYTHING
    for child in below:
        yield from _names(child)


def _opens_template(text: str) -> bool:
    return text.endswith("{") or any(marker in text for marker in ("{{", "{%"))


def _looked_up(call: nodes.Call) -> Sequence[str]:
    """A lookup is given all variables. Of the two that kubespray's defaults use, we know what they do with them."""
    match call:
        case nodes.Call(args=[nodes.Const(value=str(plugin)), *terms], dyn_args=None, dyn_kwargs=None):
            if plugin.removeprefix(_BUILTIN) == "vars":
                return [_pattern(term) for term in terms]
            if plugin.removeprefix(_BUILTIN) == "env" and all(isinstance(term, nodes.Const) for term in terms):
                return []
    return [ANYTHING]


def _pattern(term: nodes.Node) -> str:
    if isinstance(term, nodes.Add | nodes.Concat):
        return "".join(map(_pattern, term.iter_child_nodes()))
    is_name = isinstance(term, nodes.Const) and f"_{term.value}".isidentifier()
    return str(term.value) if isinstance(term, nodes.Const) and is_name else WILDCARD


def _sees_variables(node: nodes.Filter | nodes.Test) -> bool:
    if isinstance(node, nodes.Test):
        return _is_given_context(test_loader, node.name)
    if node.name.removeprefix(_BUILTIN) not in _CALLERS:
        return _is_given_context(filter_loader, node.name)
    loader, place = _CALLERS[node.name.removeprefix(_BUILTIN)]
    match node.args[place:]:
        case [nodes.Const(value=str(name)), *_]:
            return _is_given_context(loader, name)
        case rest:
            return bool(rest or node.dyn_args)


@cache
def _is_given_context(loader: Any, name: str) -> bool:
    """Whether a filter or test from outside Ansible asks Jinja for all variables."""
    try:
        plugin = loader.get(name)
    except (AnsibleError, KeyError):
        return True
    if plugin is None or plugin.ansible_name.startswith(_BUILTIN):
        return False
    return all(getattr(plugin.j2_function, mark, None) is value for mark, value in _TAKES_CONTEXT.items())

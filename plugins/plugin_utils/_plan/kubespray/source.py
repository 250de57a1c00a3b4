# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Kubespray's files, parsed: their tasks, and what the templates in them use. Names and comments never count."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jinja2 import nodes

from ....module_utils._core.errors import InputError
from ..._ansible.template_inputs import parsed

Task = Mapping[str, Any]

_CONDITIONS = ("when", "that", "until", "failed_when", "changed_when")
_BLOCKS = ("block", "rescue", "always")
# It keeps every scalar as text, and passes over Ansible's own tags.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Source:
    """Its methods take globs that start at `roles/`."""

    def __init__(self, checkout: Path) -> None:
        self._roles = checkout / "roles"
        self._load = cache(_load)

    def files(self, pattern: str) -> list[Path]:
        return sorted(path for path in self._roles.glob(pattern) if path.is_file())

    def text(self, pattern: str) -> str:
        return "\n".join(path.read_text("utf-8", "replace") for path in self.files(pattern))

    def documents(self, pattern: str) -> list[Any]:
        return [document for path in self.files(pattern) if (document := self._load(path))]

    def tasks(self, *patterns: str) -> list[Task]:
        """With those inside blocks; or the plays of a playbook."""
        return [task for pattern in patterns for document in self.documents(pattern) for task in _flat(document)]


def arguments(task: Task, *modules: str) -> Any:
    """Of the task's module, if that is one of `modules`, under its short name or its full one."""
    return next((value for key, value in task.items() if key.rpartition(".")[2] in modules), None)


def uses(value: object, *, is_condition: bool = False) -> set[str]:
    """In the templates of `value`: `variable`, `variable.key`, `.key`, `'text'`, `|filter` and `is test`."""
    return {
        word
        for tree in trees(value, is_condition=is_condition)
        for node in tree.find_all(nodes.Expr)
        for word in _words(node)
    }


def trees(value: object, *, is_condition: bool = False) -> Iterator[nodes.Template]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from trees(item, is_condition=key in _CONDITIONS)
    elif isinstance(value, list):
        for item in value:
            yield from trees(item, is_condition=is_condition)
    elif isinstance(value, str) and (is_condition or "{" in value):
        yield from filter(None, [parsed(f"{{{{ {value} }}}}" if is_condition and "{{" not in value else value)])


def _words(node: nodes.Node) -> Iterator[str]:
    match node:
        case nodes.Name(name=name):
            yield name
        case nodes.Getattr(node=owner, attr=key) | nodes.Getitem(node=owner, arg=nodes.Const(value=str(key))):
            yield from (f".{key}", *([f"{owner.name}.{key}"] if isinstance(owner, nodes.Name) else []))
        case nodes.Const(value=str(text)):
            yield f"'{text}'"
        case nodes.Filter(name=name):
            yield f"|{name}"
        case nodes.Test(name=name):
            yield f"is {name}"


def _flat(tasks: object) -> Iterator[Task]:
    for task in tasks if isinstance(tasks, list) else ():
        if isinstance(task, Mapping):
            yield {key: value for key, value in task.items() if key not in ("name", *_BLOCKS)}
            for block in _BLOCKS:
                yield from _flat(task.get(block))


def _load(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), _LOADER)  # noqa: S506 - it builds nothing but text, lists and mappings
    except yaml.YAMLError:
        raise InputError(f"{path} is not valid YAML") from None

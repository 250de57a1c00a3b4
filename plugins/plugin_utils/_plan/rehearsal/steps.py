# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads a play's roles and tasks into steps. Imports are followed at once, and includes when they are reached."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ....module_utils._core.errors import InputError
from ..._ansible.playbook import combined
from ..._ansible.task_files import FREE_FORM, ROLE_KEYWORDS, TASK_KEYWORDS, roles_share_variables, split_arguments
from ..._ansible.templates import is_template
from ..._ansible.variables import flag
from .checkout_files import CheckoutFiles, LockedError
from .context import Context, Role, listed
from .model import Place
from .scope import Layer
from .values import BAD_FILE, MISSING_FILE, Fault

_WITH_FREE_FORM = ("command", "shell", "raw", "script", "meta")
_FILE_ARGUMENTS = {"tasks": "tasks_from", "handlers": "handlers_from", "defaults": "defaults_from", "vars": "vars_from"}


@dataclass(frozen=True)
class Task:
    place: Place
    arguments: Any
    written: Mapping[str, Any]
    context: Context
    """With the task's own keywords."""
    around: Context
    """Without them, as an include hands on none."""

    @cached_property
    def loop(self) -> tuple[str, Any] | None:
        """The lookup, which is empty for `loop`; and its terms."""
        keys = (key for key in self.written if key == "loop" or key.startswith("with_"))
        return next(((key.partition("_")[2], self.written[key]) for key in keys if self.written[key] is not None), None)


@dataclass(frozen=True)
class Block:
    body: Sequence[Step]
    rescue: Sequence[Step]
    always: Sequence[Step]


@dataclass(frozen=True)
class RoleTasks:
    steps: Sequence[Step]
    identity: object
    """Ansible runs a role of one identity once in a play. None if it allows duplicates."""


@dataclass(frozen=True)
class Unreadable:
    """Something that Ansible cannot load. It fails whatever the conditions say."""

    place: Place
    fault: Fault | None
    """None where Ansible may find what this cannot, such as a role of another collection."""


Step = Task | Block | RoleTasks | Unreadable


@dataclass
class PlaySteps:
    """Reads the steps of one play, and collects what its roles give to all of its tasks."""

    files: CheckoutFiles
    defaults: Layer = field(default_factory=dict)
    variables: Layer = field(default_factory=dict)
    role_names: list[str] = field(default_factory=list)
    handlers: list[Step] = field(default_factory=list)

    def tasks(self, written: Any, context: Context) -> list[Step]:
        return [step for each in listed(written) if isinstance(each, Mapping) for step in self._steps(each, context)]

    def role_entry(self, entry: Any, context: Context, beside: Path | None = None) -> list[Step]:
        """An entry of `roles` or, with the role that it is `beside`, of `dependencies`."""
        written = entry if isinstance(entry, Mapping) else {"role": entry}
        name = str(written.get("role") or written.get("name"))
        parameters = {key: value for key, value in written.items() if key not in ROLE_KEYWORDS}
        place = self.files.place(entry, name, "role")
        inner = context.inside(written).with_parameters(parameters)
        identity = name, repr([parameters, *(written.get(key) for key in ("when", "tags", "vars"))])
        return self._role(
            place, {"name": name, "public": not beside and roles_share_variables()}, inner, identity, beside
        )

    def included(self, task: Task, arguments: Mapping[str, Any], loop_variables: Layer) -> list[Step]:
        """The steps of an include, or of an import whose name is a template. `arguments` are templated."""
        context = task.context
        if task.place.module.startswith("include"):
            context = task.around.with_parameters(task.written.get("vars")).inside(task.arguments.get("apply") or {})
        context = context.with_parameters(loop_variables)
        if task.place.module.endswith("tasks"):
            return self._file(task.place, str(arguments.get("file") or arguments.get(FREE_FORM)), context)
        public = task.place.module == "import_role" and roles_share_variables()
        identity = None if flag(arguments.get("allow_duplicates", True)) else repr(arguments)
        return self._role(task.place, {"public": public, **arguments}, context, identity)

    def _steps(self, written: Mapping[str, Any], around: Context) -> Iterator[Step]:
        context = around.inside(written)
        if any(part in written for part in ("block", "rescue", "always")):
            yield Block(*(self.tasks(written.get(part), context) for part in ("block", "rescue", "always")))
            return
        module, arguments = _action(written)
        if "local_action" in written:
            context = context.inside({"delegate_to": "localhost"})
        task = Task(self.files.place(written, written.get("name"), module), arguments, written, context, around)
        if module in ("import_tasks", "import_role") and not any(map(is_template, arguments.values())):
            yield from self.included(task, arguments, {})
        else:
            yield task

    def _file(self, place: Place, name: str, context: Context) -> list[Step]:
        of_role = [role.path / part for role in context.roles[-1:] for part in ("tasks", "")]
        folders = (
            (*of_role, *context.directories) if place.module == "include_tasks" else (*context.directories, *of_role)
        )
        path = next(filter(os.path.isfile, (folder / name for folder in (*folders, Path.cwd()))), None)
        if path is None:
            is_made = place.module == "include_tasks" and self.files.may_be_made(name)
            return [
                Unreadable(place, None if is_made else Fault(MISSING_FILE, "names a file of tasks that does not exist"))
            ]
        return self._tasks_in(place, Path(os.path.normpath(path)), context)

    def _tasks_in(self, place: Place, path: Path, context: Context) -> list[Step]:
        try:
            return self.tasks(self.files.read(path), context.in_file(path))
        except LockedError:
            return [Unreadable(place, None)]
        except InputError:
            return [Unreadable(place, Fault(BAD_FILE, f"loads {self.files.shown(path)}, which is not valid YAML"))]

    def _role(
        self, place: Place, given: Mapping[str, Any], context: Context, identity: object, beside: Path | None = None
    ) -> list[Step]:
        name = str(given.get("name") or given.get("role"))
        names = {folder: str(given.get(argument) or "main") for folder, argument in _FILE_ARGUMENTS.items()}
        try:
            role = self.files.role(name, beside, names["defaults"], names["vars"])
        except InputError as error:
            fault = None if isinstance(error, LockedError) else Fault(BAD_FILE, f"loads a role in which {error}")
            return [Unreadable(place, fault)]
        if role is None:
            is_foreign = "." in name or is_template(given.get("name"))
            return [Unreadable(place, None if is_foreign else Fault(MISSING_FILE, "names a role that does not exist"))]
        if flag(given.get("public")):
            self._share(role)
        self.role_names += [] if beside else [role.name]
        context = context.in_role(role)
        steps = [step for each in role.dependencies for step in self.role_entry(each, context, role.path.parent)]
        for path in self.files.named(role.path / "handlers", names["handlers"]):
            self.handlers += self._tasks_in(place, path, replace(context, tags=frozenset({"always"})))
        paths = self.files.named(role.path / "tasks", names["tasks"])
        if not paths and names["tasks"] != "main":
            return [Unreadable(place, Fault(MISSING_FILE, "names a file of tasks that the role does not have"))]
        own = [step for path in paths for step in self._tasks_in(place, path, context)]
        return [*steps, RoleTasks(own, None if role.allows_duplicates else identity)]

    def _share(self, role: Role) -> None:
        self.defaults = combined((self.defaults, role.defaults))
        self.variables = combined((self.variables, role.variables))


def _action(written: Mapping[str, Any]) -> tuple[str, Any]:
    """The module's short name, and its arguments as they are written."""
    keys = (key for key in written if key not in TASK_KEYWORDS and not key.startswith("with_"))
    module = next(keys, "")
    given = written[module] if module else written.get("action") or written.get("local_action") or ""
    if not module and isinstance(given, Mapping):
        module, given = given.get("module", ""), {key: value for key, value in given.items() if key != "module"}
    elif not module:
        return str(given).partition(" ")[0].rpartition(".")[2], {FREE_FORM: given}
    module = str(module).rpartition(".")[2]
    if isinstance(given, str):
        given = {FREE_FORM: given} if module in _WITH_FREE_FORM or "=" not in given else split_arguments(given)
    more = written.get("args") or {}
    return module, {**(more if isinstance(more, Mapping) else {FREE_FORM: more}), **(given or {})}

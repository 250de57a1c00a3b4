# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The files of the kubespray that is rehearsed: where its roles are, and what they hold."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ....module_utils._core.errors import InputError
from ..._ansible.playbook import Playbook, combined
from ..._ansible.task_files import place_of, read_yaml, variable_files
from ..._ansible.variables import flag
from .context import Role, listed
from .model import Place
from .scope import Layer
from .values import Unknown

_COLLECTION = "kubernetes_sigs.kubespray."


class LockedError(InputError):
    """The file is vaulted, and no password opens it. The real run may be given one."""


class CheckoutFiles:
    def __init__(self, top: Path, playbook: Playbook, roles_path: Sequence[Path]) -> None:
        """`roles_path` counts first only if it leads to this checkout."""
        self.top, self._loader = top, playbook.loader
        own = top / "roles"
        given = [*roles_path] if any(path.resolve() == own.resolve() for path in roles_path) else [own, *roles_path]
        self._role_folders = [top / "playbooks/roles", *given]
        self._libraries = [top / "library", top / "plugins/modules", top / "playbooks/library"]
        self._controller_work: list[str] = []
        self.role, self.shown, self.read = cache(self._role), cache(self._shown), cache(self._read)

    def place(self, written: object, name: object, module: str) -> Place:
        file, line = place_of(written)
        return Place(self.shown(file), line, str(name or module), module)

    def named(self, folder: Path, name: str) -> list[Path]:
        """The file of a role's tasks or handlers, if there is one."""
        return [path for ending in (".yml", ".yaml", "") if (path := folder / f"{name}{ending}").is_file()][:1]

    def variables(self, path: Path) -> Layer:
        found = self.read(path) or {}
        if not isinstance(found, Mapping):
            raise InputError(f"{self.shown(path)} is no mapping of variables")
        return found

    def may_set_facts(self, module: str) -> bool:
        """For a module of the checkout's own, or one that is named so."""
        return module.endswith("_facts") or any(module in _modules_with_facts(folder) for folder in self._libraries)

    def note_work_on_controller(self, arguments: Mapping[str, Any]) -> None:
        self._controller_work += (each.text if isinstance(each, Unknown) else str(each) for each in arguments.values())

    def may_be_made(self, name: str) -> bool:
        """Whether an earlier task may write a file that is not there now."""
        return Path(name).is_absolute() or any(Path(name).name in text for text in self._controller_work)

    def _read(self, path: Path) -> Any:
        try:
            return read_yaml(self._loader, path)
        except InputError:
            if path.read_bytes().startswith(b"$ANSIBLE_VAULT"):
                raise LockedError(f"no password opens {self.shown(path)}") from None
            raise InputError(f"{self.shown(path)} is not valid YAML") from None

    def _shown(self, file: str | Path) -> str:
        """From the top of the checkout, or else from the working directory."""
        path = Path(os.path.realpath(file))
        top = next((each for each in (self.top.resolve(), Path.cwd()) if path.is_relative_to(each)), None)
        return str(path.relative_to(top) if top else path) if file else ""

    def _role(
        self, name: str, beside: Path | None, defaults_from: str = "main", vars_from: str = "main"
    ) -> Role | None:
        folders = (*self._role_folders, *filter(None, [beside]), self.top / "playbooks")
        path = next(filter(os.path.isdir, (folder / name.removeprefix(_COLLECTION) for folder in folders)), None)
        if path is None:
            return None
        self._libraries += filter(os.path.isdir, [path / "library"])
        meta = combined(map(self.variables, self.named(path / "meta", "main")))
        entries = listed(meta.get("dependencies"))
        names = (each.get("role") or each.get("name") if isinstance(each, Mapping) else each for each in entries)
        needed = [role for each in names if (role := self.role(str(each), path.parent))]
        defaults, variables = (
            combined(map(self.variables, variable_files(self._loader, path / folder, file)))
            for folder, file in (("defaults", defaults_from), ("vars", vars_from))
        )
        return Role(
            name.removeprefix(_COLLECTION),
            path,
            combined((*(each.defaults for each in needed), defaults)),
            combined((*(each.variables for each in needed), variables)),
            defaults,
            variables,
            entries,
            flag(meta.get("allow_duplicates")),
        )


@cache
def _modules_with_facts(folder: Path) -> set[str]:
    return {path.stem for path in folder.glob("*.py") if b"ansible_facts" in path.read_bytes()}

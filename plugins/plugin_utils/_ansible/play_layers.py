# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The variables that a user's own playbook gives around ours: those of its play, its roles and its imports."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleFileNotFound
from ansible.playbook.task import Task
from ansible.vars.manager import preprocess_vars

from .templates import load_trusted
from .variables import Variables

Layer = Mapping[str, Any]


class PlayLayers:
    """Each has its own rank among a host's variables. `hostvars` shows none of them."""

    def __init__(self, task: Task) -> None:
        self._play, self._loader = task.get_play(), task.get_loader()
        self.has_files = bool(self._play.get_vars_files())
        role, chain = task._role, task.get_dep_chain()
        self.play_vars: Layer = self._play.get_vars()
        """With the `vars` of `import_playbook`. They and `vars_files` outrank facts."""
        self.task_vars: tuple[Layer, ...] = (
            role.get_vars(chain, include_params=False) if role else {},
            task.get_vars(),
        )
        """They outrank the `vars/` of other roles."""
        self.parameters: tuple[Layer, ...] = (role.get_role_params(chain) if role else {}, task.get_include_params())
        """Only `-e` outranks them."""

    def files(self, variables: Variables) -> Iterator[Layer]:
        """The play's `vars_files`, whose names may differ from host to host."""
        for entry in self._play.get_vars_files():
            # Of a list, the first that exists is read. Ansible too passes over a name that cannot be templated.
            for name in map(variables.evaluate, entry if isinstance(entry, list) else [entry]):
                if not isinstance(name, str):
                    break
                with suppress(AnsibleFileNotFound):
                    path = self._loader.path_dwim_relative_stack(self._play.get_search_path(), "vars", name)
                    yield from preprocess_vars(load_trusted(self._loader, path)) or ()
                    break

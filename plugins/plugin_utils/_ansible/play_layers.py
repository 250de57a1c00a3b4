# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The variables that a user's own playbook gives around ours: those of its play, its roles and its imports."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleFileNotFound
from ansible.playbook.task import Task
from ansible.vars.manager import preprocess_vars

from .template_inputs import may_use_paths
from .templates import as_text, load_trusted
from .variables import Failure, Variables

Layer = Mapping[str, Any]

_OUR_PLAYBOOKS = (Path(__file__).parents[3] / "playbooks").resolve()


class PlayLayers:
    """Each has its own rank among a host's variables. `hostvars` shows none of them."""

    def __init__(self, task: Task) -> None:
        self._play, self._loader = task.get_play(), task.get_loader()
        self._is_ours = Path(self._loader.get_basedir()).resolve() == _OUR_PLAYBOOKS
        role, chain = task._role, task.get_dep_chain()
        self._task_vars = role.get_vars(chain, include_params=False) if role else {}, task.get_vars()
        self._parameters = role.get_role_params(chain) if role else {}, task.get_include_params()

    def layers(self, in_play: Callable[[], Variables]) -> list[list[Layer]]:
        """Those that outrank facts, those that outrank the `vars/` of other roles, and those that only `-e` outranks.

        The first are the play's, with the `vars` of `import_playbook`. `in_play` gives the host's variables in it.
        """
        files = self._files(in_play()) if self._play.get_vars_files() else ()
        ranks = (self._play.get_vars(), *files), self._task_vars, self._parameters
        return [[self._with_own_paths(layer, in_play) for layer in rank] for rank in ranks]

    def _with_own_paths(self, layer: Layer, in_play: Callable[[], Variables]) -> Layer:
        """In a user's play, `playbook_dir` and the paths in lookups are those of that playbook."""
        names = () if self._is_ours else [name for name, value in layer.items() if may_use_paths(value)]
        values = {name: in_play().evaluate(layer[name]) for name in names}
        return {**layer, **{name: as_text(value) for name, value in values.items() if not isinstance(value, Failure)}}

    def _files(self, variables: Variables) -> Iterator[Layer]:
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

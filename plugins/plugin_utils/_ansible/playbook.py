# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The variables that a playbook other than ours will see, worked out without running it.

For kubespray the layers are, from low to high:

  1. its role defaults
  2. the inventory, with group_vars and host_vars beside it and in kubespray's playbooks/
  3. the facts just gathered, over cached ones
  4. `vars` and `vars_files` of the play that holds our role, and `vars` of the import that names our playbook
  5. its role vars
  6. `vars` of a block or role around ours; include_vars and set_fact; parameters of our role or its include; -e

In a user's own play, `playbook_dir` and the paths in file lookups start at the user's playbook.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ansible.errors import AnsibleError
from ansible.playbook.task import Task
from ansible.utils.vars import combine_vars
from ansible.vars.hostvars import HostVars

from ...module_utils._core.errors import InputError
from .memo import Memo
from .play_layers import Layer, PlayLayers
from .templates import as_text, load_trusted
from .variables import Variables, reading_variables_of


@dataclass(frozen=True)
class Ranks:
    """What a host has before the playbook's own roles and tasks add to it, from low to high."""

    inventory: Layer
    """With the cached facts, and Ansible's own variables."""
    of_play: Layer
    of_task: Layer
    by_tasks: Layer
    parameters: Layer
    command_line: Layer


class Playbook:
    def __init__(
        self, task: Task, memo: Memo, directory: Path, roles: Sequence[Path], in_play: Callable[[str], Variables]
    ) -> None:
        """`in_play` gives a host's variables in the play of `task`, whose own the playbook is taken to get too."""
        self._manager = task.get_variable_manager()
        # Relative paths in lookups and includes start at the playbook.
        self.loader = copy.copy(task.get_loader())
        self.loader.set_basedir(str(directory))
        self._memo = memo
        self._around, self._in_play = PlayLayers(task), in_play
        self._inventory_layers: dict[str, Layer] = {}
        self._defaults = combined(layer for role in roles for layer in self._role_files(role / "defaults"))
        self._role_vars = combined(layer for role in roles for layer in self._role_files(role / "vars"))

    def view(
        self, facts: Mapping[str, Layer], set_facts: Callable[[str], Layer] = lambda _host: {}
    ) -> Callable[[str], Variables]:
        """Each host's variables once the playbook has gathered `facts`, and its tasks have set `set_facts`."""

        around, real = self._around, self._manager

        def own_layers(host: str) -> tuple[Layer, Layer]:
            """The host's, below the variables of a play and above them."""
            inventory = self._inventory_layer(host)
            gathered = fact_variables(facts[host], inventory) if host in facts else {}
            # `inventory` already holds the layers that outrank facts and role vars, so those are applied again.
            by_tasks = real._vars_cache.get(host), real._nonpersistent_fact_cache.get(host)
            return combined((inventory, gathered)), combined((*by_tasks, as_text(dict(set_facts(host)))))

        # HostVars asks its manager for nothing but get_vars. What it shows has no play's or role's variables in it.
        outside_roles = cache(lambda host: combined((*own_layers(host), real.extra_vars)))
        manager = SimpleNamespace(get_vars=lambda host, **_options: outside_roles(host.name))
        hostvars = HostVars(self._manager._inventory, manager, self.loader)

        @cache
        def variables(host: str) -> Variables:
            below, above = own_layers(host)
            of_play, of_task, parameters = around.layers(lambda: self._in_play(host))
            raw = combined(
                (self._defaults, below, *of_play, self._role_vars, *of_task, above, *parameters, real.extra_vars)
            )
            raw["hostvars"] = hostvars
            return Variables(self.loader, raw, self._memo)

        return variables

    def ranks(self, host: str, *, in_play: bool, anew: bool = False) -> Ranks:
        """`anew` is for a host that has joined a group. One that is not `in_play` has what `hostvars` shows."""
        if anew:
            self._inventory_layers.pop(host, None)
        real = self._manager
        around = self._around.layers(lambda: self._in_play(host)) if in_play else ([], [], [])
        of_play, of_task, parameters = map(combined, around)
        by_tasks = combined((real._vars_cache.get(host), real._nonpersistent_fact_cache.get(host)))
        return Ranks(self._inventory_layer(host), of_play, of_task, by_tasks, parameters, real.extra_vars)

    def is_default(self, variables: Variables, name: str) -> bool:
        """Whether the variable comes from a role's defaults, and so not from the user."""
        return name in self._defaults and variables.raw[name] is self._defaults[name]

    def _role_files(self, folder: Path) -> Iterator[Layer]:
        for path in self.loader.find_vars_files(str(folder), "main", [".yml", ".yaml", ".json", ""]):
            try:
                layer = load_trusted(self.loader, path) or {}
            except AnsibleError:
                layer = None
            if not isinstance(layer, Mapping):
                raise InputError(f"{os.fsdecode(path)} cannot be read as a YAML mapping of variables")
            yield layer

    def _inventory_layer(self, host: str) -> Layer:
        """All that a host has outside any play, with the group_vars and host_vars beside the playbook."""
        if host not in self._inventory_layers:
            loader = self._manager._loader
            self._manager._loader = self.loader
            try:
                with reading_variables_of(host):
                    layer = self._manager.get_vars(host=self._manager._inventory.get_host(host), include_hostvars=False)
            finally:
                self._manager._loader = loader
            self._inventory_layers[host] = layer
        return self._inventory_layers[host]


def fact_variables(facts: Layer, known: Layer) -> Layer:
    """The variables that gathering `facts` adds to those that are `known`."""
    text = as_text(dict(facts))
    prefixed = {f"ansible_{name}": value for name, value in text.items()}
    # Under `ansible_facts`, this one alone keeps its prefix.
    named = {"ansible_local" if name == "local" else name: value for name, value in text.items()}
    return {**prefixed, "ansible_facts": {**known.get("ansible_facts", {}), **named}}


def combined(layers: Iterable[Layer | None]) -> dict[str, Any]:
    """Later layers win, by replacing or merging as hash_behaviour says."""
    return reduce(combine_vars, filter(None, layers), {})

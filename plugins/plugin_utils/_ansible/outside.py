# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What Ansible knows apart from the current play: the command line's variables, and the facts of every host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ansible.parsing.dataloader import DataLoader
from ansible.vars.manager import VariableManager

from .templates import as_text
from .variables import Variables


class Outside:
    """A task runs in a process of its own, so whatever is changed here ends with the task."""

    def __init__(self, manager: VariableManager, loader: DataLoader) -> None:
        self._manager, self._loader = manager, loader

    def command_line(self) -> Variables:
        """The variables that `import_playbook` sees: those of `-e`, and none of the inventory."""
        return Variables(self._loader, self._manager.get_vars())

    def facts(self, host: str) -> Mapping[str, Any]:
        """What is cached or was set for `host`. It costs a small part of what the host's variables cost."""
        try:
            cached = self._manager._fact_cache.get(host)
        except KeyError:
            cached = None
        return {**(cached or {}), **self.set_facts(host)}

    def set_facts(self, host: str) -> Mapping[str, Any]:
        """What `set_fact` and `register` have given to `host`."""
        return dict(self._manager._nonpersistent_fact_cache.get(host, {}))

    def assume(self, host: str, facts: Mapping[str, object]) -> None:
        """Let variables that are read from now on have `facts`, in place of cached ones."""
        self._manager.set_nonpersistent_facts(host, as_text(dict(facts)))

    @contextmanager
    def member(self, host: str, group: str) -> Iterator[None]:
        """Let variables that are read in the block have the group's, as after `group_by`."""
        inventory = self._manager._inventory
        found = inventory.get_host(host)
        before = list(found.groups)
        if group in inventory.groups:
            found.add_group(inventory.groups[group])
        try:
            yield
        finally:
            found.groups = before

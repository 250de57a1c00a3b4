# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The inventory and the play, as the running task sees them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.playbook.task import Task
from ansible.vars.plugins import get_vars_from_inventory_sources, get_vars_from_path

from .dynamic_groups import OLD_NAMES, add_to_group, join_dynamic_groups
from .fact_cache import FactCache
from .memo import Memo
from .outside import Outside
from .play_layers import Layer
from .playbook import Playbook
from .templates import load_trusted
from .variables import Own, Variables, reading_variables_of

_HOST_LISTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")


class Inventory:
    def __init__(self, task: Task, task_vars: Mapping[str, Any], *, with_failed: bool = False) -> None:
        self.task = task
        self._manager = task.get_variable_manager()
        self._variables: dict[str, Variables] = {}
        self._memo = Memo()
        self.outside = Outside(self._manager, task.get_loader())
        self.fact_cache = FactCache(self.outside, list(self._manager._inventory.hosts))
        self.play_hosts = tuple(map(str, task_vars["ansible_play_batch"]))
        if with_failed:
            active = set(task_vars["ansible_play_hosts"])
            self.play_hosts += tuple(str(host) for host in task_vars["ansible_play_hosts_all"] if host not in active)
        self.limit = str(task_vars.get("ansible_limit") or "")
        self.check_mode = bool(task.check_mode)
        self.own_groups = join_dynamic_groups(self._manager._inventory, self.play_hosts)
        """For each host of the play, the groups that the inventory itself gives it."""
        self._groups: Mapping[str, list[str]] = self._manager._inventory.get_groups_dict()
        self._host_lists = dict.fromkeys(_HOST_LISTS, list(self.play_hosts))  # noqa: RUF024 - shared on purpose

    @property
    def first_worker(self) -> str:
        """The host whose settings are those of the run: the play's first of kube_node, or else its first."""
        in_play = set(self.play_hosts)
        return next((host for host in self.group("kube_node") if host in in_play), self.play_hosts[0])

    def group(self, name: str) -> tuple[str, ...]:
        """All of a group's hosts, inside the limit or not, under its name or the one that kubespray once used."""
        old = self._groups.get(OLD_NAMES.get(name, name), ())
        return tuple(dict.fromkeys(map(str, (*old, *self._groups.get(name, ())))))

    def variables(self, host: str) -> Variables:
        """What a task of this play would see on `host`, which need not be in the play."""
        if host not in self._variables:
            with reading_variables_of(host):
                raw = self._manager.get_vars(
                    play=self.task.get_play(),
                    host=self._manager._inventory.get_host(host),
                    task=self.task,
                    # Ansible would give each host copies of these lists, which adds up to gigabytes for thousands.
                    _hosts=[host],
                    _hosts_all=[host],
                )
            raw.update(self._host_lists)
            self._variables[host] = Variables(self.task.get_loader(), raw, self._memo)
        return self._variables[host]

    def own_variables(self, host: str, playbook_dirs: Sequence[Path]) -> tuple[Layer, set[str]] | None:
        """What the inventory gives to `host` and not to a group, and the names of what else it alone has, but facts.

        None if only all its variables can tell.
        """
        manager, loader = self._manager, self.task.get_loader()
        found = manager._inventory.get_host(host)
        if self.task.get_play().vars_files:  # their paths may rest on the host
            return None
        try:
            files = get_vars_from_inventory_sources(loader, manager._inventory._sources, [found], "task")
            places = {loader.get_basedir(), *self.task.get_search_path(), *map(str, playbook_dirs)}
            others = [get_vars_from_path(loader, place, [found], "task") for place in places]
        except AnsibleError:
            return None
        by_tasks = {*manager._vars_cache.get(host, ()), *self.outside.set_facts(host)}
        return {**found.vars, **files}, by_tasks.union(*others)

    def names_of(self, host: str) -> Layer:
        """`inventory_hostname` and its like."""
        return dict(self._manager._inventory.get_host(host).get_magic_vars())

    def including(self, variables: Own, path: Path) -> Own:
        """`variables` after an include_vars of `path`, which outranks the inventory but not `-e`."""
        included = load_trusted(variables.loader, str(path)) or {}
        return variables.under(
            {name: value for name, value in included.items() if name not in self._manager.extra_vars}
        )

    def declared_group(self, name: str) -> tuple[str, ...]:
        """A group's hosts as `groups[name]` has them."""
        return tuple(map(str, self._groups.get(name, ())))

    def only_under_old_name(self, name: str) -> list[str]:
        """The hosts that are in a group only by the name that kubespray once used for it."""
        return [host for host in self.declared_group(OLD_NAMES[name]) if host not in self.declared_group(name)]

    def matching(self, patterns: str | Sequence[str]) -> list[str]:
        """The hosts that a play's `hosts` stand for, inside the limit or not."""
        given = patterns if isinstance(patterns, str) else list(patterns)
        hosts = self._manager._inventory.get_hosts(given, ignore_limits=True, ignore_restrictions=True)
        return [str(host.name) for host in hosts]

    def join(self, host: str, group: str) -> bool:
        """As `group_by`, until the process ends. Whether that gives the host a group that it did not have."""
        inventory = self._manager._inventory
        if group in self.groups_of(host):
            return False
        add_to_group(inventory, host, group)
        inventory.clear_pattern_cache()
        return True

    def groups_of(self, host: str) -> list[str]:
        return sorted({str(each.name) for each in self._manager._inventory.get_host(host).get_groups()} - {"all"})

    def all_groups(self) -> Mapping[str, list[str]]:
        """With those that `join` has made."""
        return self._manager._inventory.get_groups_dict()  # type: ignore[no-any-return]

    def playbook(self, directory: Path, roles: Sequence[Path]) -> Playbook:
        """This inventory as seen by a playbook in `directory` that lists `roles`."""
        return Playbook(self.task, self._memo, directory, roles, self.variables)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What each host has at a point of the rehearsal: its facts, its groups, and what tasks have set."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.inventory import Inventory
from ..._ansible.playbook import Playbook
from ..._ansible.template_inputs import FACT
from .gathering import Gathering
from .machine import Machine
from .scope import Known, Layer, Memory, Scope
from .values import HOLE, OMIT, UNKNOWN, Fault, GroupNames, Names, Partial, View, unset

MOST_OTHERS = 50
"""Of how many hosts the variables are read for `hostvars` alone. Those of the rest are unknown."""
CONTROLLER_NAMES = ("localhost", "127.0.0.1")


class _Facts(View):
    def get(self, key: str, names: Names) -> Any:
        return names.get(FACT + key)


@dataclass(frozen=True)
class _HostEntry(View):
    host: str

    def get(self, key: str, names: Names) -> Any:
        found = names.of_host(self.host, key)
        if isinstance(found, _Facts):
            return _FactsOfHost(self.host)
        return unset(f"{key} of {self.host}", host=self.host) if isinstance(found, Fault) and not found.via else found


class _FactsOfHost(_HostEntry):
    def get(self, key: str, names: Names) -> Any:
        return super().get(FACT + key, names)


class _HostTable(dict[str, _HostEntry]):
    def __missing__(self, host: str) -> _HostEntry:
        if host not in CONTROLLER_NAMES:
            raise KeyError(host)
        return _HostEntry(host)


class Host:
    def __init__(self, hosts: Hosts, name: str) -> None:
        self._hosts, self.name = hosts, name
        answer = hosts.answers.get(name) or HostFacts({})
        self._live, self.machine = answer.facts, Machine(answer.listing, answer.os_release)
        self.ranks = hosts.playbook.ranks(name, in_play=name in hosts.walked)
        cached = self.ranks.inventory.get("ansible_facts", {})
        self.facts: dict[str, Any] = {FACT + fact: value for fact, value in cached.items()}
        self.set: dict[str, Any] = {}
        """By `set_fact` and `register`."""
        self.included: dict[str, Any] = {}
        self.magic: dict[str, Any] = {"group_names": hosts.memory.known(hosts.inventory.groups_of(name))}
        self.has_gathered = False
        self.may_have_any = name in hosts.in_limit and name not in hosts.walked
        """Whether a task that was not followed may have set any variable."""

    @property
    def own_layers(self) -> tuple[Layer, ...]:
        ranks = self.ranks
        given = (ranks.parameters, ranks.by_tasks, ranks.of_task, ranks.of_play, ranks.inventory)
        return self.magic, self.set, self.included, self.facts, *given

    def identity(self, names: Collection[str]) -> tuple[object, ...]:
        """Hosts of one identity give the same results wherever only these variables are read."""
        layers = self.own_layers
        found = (id(layer[name]) if name in layer else 0 for name in names for layer in layers)
        return self.may_have_any, self.has_gathered, *found

    def scope(self, parameters: Layer, of_task: Sequence[Layer], of_play: Layer, defaults: Sequence[Layer]) -> Scope:
        """In Ansible's order of precedence."""
        ranks = self.ranks
        above = (self.magic, self._hosts.magic, ranks.command_line, parameters, ranks.parameters)
        by_tasks = (self.set, ranks.by_tasks, self.included)
        below = (of_play, ranks.of_play, self.facts, ranks.inventory, *defaults)
        layers = [each for each in (*above, *by_tasks, *of_task, ranks.of_task, *below) if each]
        users = (ranks.command_line, ranks.parameters, ranks.by_tasks, ranks.of_task, ranks.of_play, ranks.inventory)
        return Scope(self._hosts.memory, layers, self._may_be_set_in_task, users)

    def outside_plays(self) -> Scope:
        """What `hostvars` shows."""
        ranks = self.ranks
        above = (self.magic, self._hosts.magic, ranks.command_line, self.set, ranks.by_tasks, self.included)
        return Scope(self._hosts.memory, (*above, self.facts, ranks.inventory), self._may_be_set)

    def gather(self, gathering: Gathering) -> None:
        self.has_gathered = True
        if not self._live:
            self.may_have_any = True
        for name, value in self._live.items():
            if gathering.takes(name, value):
                self.facts[f"ansible_{name}"] = self.facts[FACT + name] = self._hosts.memory.known(value)

    def _may_be_set(self, name: str) -> bool:
        """Not all facts are known here. One that is known is not set until it has been gathered."""
        is_other_fact = (
            name.startswith("ansible_") and name.removeprefix(FACT).removeprefix("ansible_") not in self._live
        )
        return self.may_have_any or (is_other_fact and self.has_gathered)

    def _may_be_set_in_task(self, name: str) -> bool:
        """Ansible gives a task further variables of its own, such as `ansible_user`."""
        is_fact = name.removeprefix(FACT).removeprefix("ansible_") in self._live
        is_ansibles = name.startswith(("ansible_", "template_")) or name in ("environment", "role_uuid")
        return name != "ansible_limit" and (self.may_have_any or (is_ansibles and not is_fact))


class Hosts:
    def __init__(self, inventory: Inventory, playbook: Playbook, answers: Mapping[str, HostFacts]) -> None:
        """Those in the limit that have answered are walked."""
        self.inventory, self.playbook, self.answers = inventory, playbook, answers
        self.in_limit = frozenset(inventory.play_hosts)
        self.walked = self.in_limit.intersection(answers)
        self.memory = Memory(self._hostvars, inventory.matching)
        self.version = 0
        """It rises whenever a host's variables change."""
        self._hosts: dict[str, Host] = {}
        self._scopes: dict[str, Scope] = {}
        self._unsure_groups: set[str] = set()
        table = _HostTable({host: _HostEntry(host) for host in inventory.declared_group("all")})
        own = {"hostvars": table, "ansible_facts": _Facts(), "omit": OMIT, "ansible_check_mode": False}
        limit = {"ansible_limit": inventory.limit} if inventory.limit else {}
        self.magic: dict[str, Any] = {name: Known(value) for name, value in (own | limit).items()}
        self._renew_groups()
        first, *others = (self[host].own_layers for host in self.walked)
        self.differing = {
            f"{prefix}{fact}" for own in answers.values() for fact in own.facts for prefix in (FACT, "ansible_")
        }
        """The variables that are not known to be the same for all walked hosts."""
        for theirs, ours in (pair for layers in others for pair in zip(layers, first, strict=True)):
            self.differing.update(name for name in {*ours, *theirs} if ours.get(name, ...) is not theirs.get(name, ...))

    def __getitem__(self, host: str) -> Host:
        if host not in self._hosts:
            self._hosts[host] = Host(self, host)
        return self._hosts[host]

    def reachable(self, host: str) -> Host | None:
        """None for a name that the inventory lacks, and for the hosts that there are too many of."""
        is_known = host in self.magic["hostvars"].value or host in CONTROLLER_NAMES
        has_room = host in self._hosts or len(self._hosts) < len(self.walked) + MOST_OTHERS
        return self[host] if is_known and has_room else None

    def are_alike(self, host: str, other: str, names: Collection[str]) -> bool:
        """Whether the inventory gives both the same for these variables, and no task or fact has a say."""
        ours, theirs = self[host], self[other]
        return all(
            name in self.magic
            or (
                name not in {**ours.facts, **ours.set, **ours.magic}
                and ours.ranks.inventory.get(name) is theirs.ranks.inventory.get(name)
            )
            for name in names
        )

    def changed(self, names: Collection[str] = ()) -> None:
        self.differing.update(names)
        self.version += 1
        self._scopes.clear()

    def join(self, host: str, group: str, *, is_certain: bool) -> None:
        """`group` may have holes."""
        if group in ("all", *self.inventory.groups_of(host)):
            return
        if not is_certain or HOLE in group or self.walked != self.in_limit:
            self._unsure_groups.add(group)
        own = self[host]
        if is_certain and HOLE not in group:
            self.inventory.join(host, group)
            before, own.ranks = own.ranks.inventory, self.playbook.ranks(host, in_play=True, anew=True)
            self.differing.update(name for name, value in own.ranks.inventory.items() if before.get(name) is not value)
        names = GroupNames(self.inventory.groups_of(host))
        names.maybe = (*getattr(own.magic["group_names"].value, "maybe", ()), *([] if group in names else [group]))
        own.magic["group_names"] = self.memory.known(names)
        self._renew_groups()
        self.changed(["group_names"])

    def _renew_groups(self) -> None:
        groups = {str(name): list(map(str, hosts)) for name, hosts in self.inventory.all_groups().items()}
        unsure = {name: UNKNOWN for name in self._unsure_groups if HOLE not in name}
        self.magic["groups"] = Known((Partial if len(unsure) < len(self._unsure_groups) else dict)(groups | unsure))

    def _hostvars(self, host: str) -> Scope | None:
        if host not in self._scopes and (found := self.reachable(host)):
            self._scopes[host] = found.outside_plays()
        return self._scopes.get(host)

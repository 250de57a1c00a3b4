# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Works out the plans of all new hosts, from the user's kubespray or, without one, from the inventory alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path

from .._ansible.alike import Alike
from .._ansible.inventory import Inventory
from .._ansible.playbook import fact_variables
from .._ansible.variables import Variables
from .kubeadm import Kubeadm
from .kubespray.checkout import Kubespray
from .kubespray.scale import Scale
from .kubespray.variables import HostVariables
from .model import Plan

Facts = Mapping[str, Mapping[str, object]]
"""By host."""


class Planner:
    def __init__(self, inventory: Inventory, kubespray: Kubespray | None) -> None:
        self._inventory = inventory
        self._kubespray = kubespray
        # The scale.yml at the top of a checkout only imports this directory's, whose group_vars are those that count.
        self.playbook = inventory.playbook(kubespray.path / "playbooks", kubespray.roles) if kubespray else None
        self.facts: Facts = {}
        self.learn({})
        playbook_dirs = [kubespray.path / "playbooks"] if kubespray else []
        self.read = Alike(inventory, self.variables, playbook_dirs).read
        """For a few of the `variables` of each of many hosts."""

    def variables(self, host: str) -> HostVariables:
        """A host's variables as scale.yml's plays will see them, with the facts that are known so far."""
        return self._view(host)

    def as_member(self, host: str) -> HostVariables:
        """Those of a node with the group_vars of k8s_cluster, which it gets only while it is in a play."""
        if not self._kubespray or "k8s_cluster" in self._inventory.groups_of(host):
            return self.variables(host)
        with self._inventory.outside.member(host, "k8s_cluster"):
            return self._member_view(host)

    @cached_property
    def _member_view(self) -> Callable[[str], HostVariables]:
        """Apart from the other, which must not keep what a host has only as a member."""
        path, roles = (self._kubespray.path, self._kubespray.roles) if self._kubespray else (Path(), ())
        return HostVariables.of(self._inventory.playbook(path / "playbooks", roles).view({}))

    def learn(self, facts: Facts) -> None:
        """Let `variables` have these hosts' `facts`, in place of cached ones."""
        self.facts = known = {**self.facts, **facts}
        self._view = HostVariables.of(self.playbook.view(known) if self.playbook else partial(self._in_our_play, known))

    def plan(self, facts: Facts, addresses: Mapping[str, str]) -> Plan:
        """`facts` are those of the new hosts and the control planes; `addresses` has each Node's InternalIP."""
        if self._kubespray and self.playbook:
            return Scale(self._inventory, self._kubespray, self.playbook, facts, addresses)
        return Kubeadm(HostVariables.of(partial(self._in_our_play, facts)))

    def _in_our_play(self, facts: Facts, host: str) -> Variables:
        variables = self._inventory.variables(host)
        return variables.under(fact_variables(facts[host], variables.raw)) if host in facts else variables

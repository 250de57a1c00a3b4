# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Works out the plans of all new hosts, from the user's kubespray or, without one, from the inventory alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from ...module_utils._core.findings import Finding
from .._ansible.inventory import Inventory
from .._ansible.playbook import fact_variables
from .._ansible.variables import Variables
from .._engine.faults import attempt
from .extras import FILES, IMAGES, with_extras
from .kubeadm import kubeadm_plan
from .kubespray.checkout import Kubespray
from .kubespray.scale import Scale
from .model import Plan

Facts = Mapping[str, Mapping[str, object]]
"""By host."""


class Planner:
    def __init__(self, inventory: Inventory, kubespray: Kubespray | None) -> None:
        self._inventory = inventory
        self._kubespray = kubespray
        # The scale.yml at the top of a checkout only imports this directory's, whose group_vars are those that count.
        self._playbook = kubespray and inventory.playbook(kubespray.path / "playbooks", kubespray.roles)
        self.facts: Facts = {}
        self.learn({})

    def variables(self, host: str) -> Variables:
        """A host's variables as scale.yml's plays will see them, with the facts that are known so far."""
        return self._view(host)

    def learn(self, facts: Facts) -> None:
        """Let `variables` have these hosts' `facts`, in place of cached ones."""
        self.facts = known = {**self.facts, **facts}
        self._view = self._playbook.view(known) if self._playbook else cache(partial(self._in_our_play, known))

    def _in_our_play(self, facts: Facts, host: str) -> Variables:
        variables = self._inventory.variables(host)
        return self._with_facts(variables, facts[host]) if host in facts else variables

    def plans(self, hosts: Sequence[str], facts: Facts, addresses: Mapping[str, str]) -> dict[str, Plan | Finding]:
        """`facts` has each of `hosts` and the control planes that answered; `addresses` each Node's InternalIP."""
        scale = attempt(partial(self._scale, facts, addresses))
        if isinstance(scale, Finding):
            return dict.fromkeys(hosts, scale)
        return {host: attempt(partial(self._plan, scale, host, facts[host])) for host in hosts}

    def _scale(self, facts: Facts, addresses: Mapping[str, str]) -> Scale | None:
        if not (self._kubespray and self._playbook):
            return None
        return Scale(self._inventory, self._kubespray, self._playbook, facts, addresses)

    def _plan(self, scale: Scale | None, host: str, facts: Mapping[str, object]) -> Plan:
        variables = self._inventory.variables(host)
        plan = scale.plan(host) if scale else kubeadm_plan(host, self._with_facts(variables, facts))
        if not (variables.written(FILES) or variables.written(IMAGES)):
            return plan
        # The lists may come from our own play, and may refer to kubespray's variables and to facts.
        variables = self._with_facts(variables.over(scale.variables(host).raw) if scale else variables, facts)
        fuller = attempt(partial(with_extras, plan, variables))
        return replace(plan, findings=(*plan.findings, fuller)) if isinstance(fuller, Finding) else fuller

    @staticmethod
    def _with_facts(variables: Variables, facts: Mapping[str, object]) -> Variables:
        return variables.under(fact_variables(facts, variables.raw))

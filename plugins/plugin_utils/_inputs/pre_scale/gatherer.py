# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Stands in for kubespray's facts.yml."""

from __future__ import annotations

from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.dynamic_groups import NODE_GROUPS
from ..._engine.remote import Unreachable
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.facts import facts_to_keep
from ..._plan.kubespray.variables import HostVariables
from ..run import Run


class Gatherer:
    """Works out a host's facts as facts.yml would, in whose plays every node is a member of k8s_cluster."""

    def __init__(self, run: Run, kubespray: Kubespray) -> None:
        self._run, self._kubespray = run, kubespray
        self._view = HostVariables.of(run.inventory.playbook(kubespray.path / "playbooks", kubespray.roles).view({}))
        self._nodes = frozenset(host for group in NODE_GROUPS for host in run.inventory.group(group))

    def variables(self, host: str) -> HostVariables:
        if host not in self._nodes:
            return self._view(host)
        with self._run.inventory.outside.member(host, "k8s_cluster"):
            return self._view(host)

    def facts(self, host: str, answer: HostFacts | Unreachable) -> dict[str, object]:
        return facts_to_keep(
            self._kubespray, self.variables(host), answer.facts if isinstance(answer, HostFacts) else None
        )

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What every stage works with: the inventory, the settings, kubespray's variables, the hosts and the cluster."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from .._ansible.inventory import Inventory
from .._cluster import Cluster
from .._kubespray.checkout import Kubespray, find_kubespray
from .._kubespray.host import node_name
from .._plan.planner import Planner
from .._remote import Remote
from .._settings import Settings, read_settings

if TYPE_CHECKING:
    from ansible.plugins.action import ActionBase

    from .._ansible.variables import Variables

_SSH_ARGUMENTS = "ansible_ssh_common_args"


class Run:
    def __init__(self, action: ActionBase, inventory: Inventory) -> None:
        self.inventory = inventory
        self.check_mode = inventory.check_mode
        self._settings: dict[str, Settings] = {}
        in_play = set(inventory.play_hosts)
        self.workers = tuple(host for host in inventory.group("kube_node") if host in in_play)
        """The kube_node hosts inside the limit."""
        self._in_kube_node = frozenset(self.workers)
        self._first = inventory.first_worker
        self.remote = Remote(action, self._connection_variables, self.settings().probe_timeout)

    def settings(self, host: str | None = None) -> Settings:
        """A host's settings. Those of the run are the first worker's."""
        host = host if host and host in self._in_kube_node else self._first
        if host not in self._settings:
            self._settings[host] = read_settings(self.inventory.variables(host))
        return self._settings[host]

    @cached_property
    def kubespray(self) -> Kubespray | None:
        return find_kubespray(self.settings().kubespray_dir)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.inventory, self.kubespray)

    @cached_property
    def cluster(self) -> Cluster:
        return Cluster(self.remote, self.settings(), self.inventory.group("kube_control_plane"), self.planner.variables)

    def node_name(self, host: str) -> str:
        return node_name(self.planner.variables(host), host)

    def about_kubespray(self) -> dict[str, dict[str, str]]:
        found = self.kubespray
        return (
            {"kubespray": {"version": found.version, "path": str(found.path), "source": found.source}} if found else {}
        )

    def _connection_variables(self, host: str) -> Variables:
        """Kubespray reaches hosts through a bastion by a role default, which our plays do not get by themselves."""
        variables = self.inventory.variables(host)
        if host != "bastion" and "bastion" in self.inventory.group("all") and _SSH_ARGUMENTS not in variables:
            return variables.over({_SSH_ARGUMENTS: self.planner.variables(host).get(_SSH_ARGUMENTS, "")})
        return variables

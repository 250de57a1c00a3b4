# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The groups that kubespray makes at run time, without the task for each host that `group_by` costs."""

from __future__ import annotations

from collections.abc import Iterable

from ansible.inventory.manager import InventoryManager

OLD_NAMES = {
    "kube_control_plane": "kube-master",
    "kube_node": "kube-node",
    "calico_rr": "calico-rr",
    "no_floating": "no-floating",
    "k8s_cluster": "k8s-cluster",
}
"""What kubespray once called its groups."""
NODE_GROUPS = ("kube_control_plane", "kube_node", "calico_rr")
"""Those that make up k8s_cluster."""

_SOURCES = {name: (old, *(NODE_GROUPS if name == "k8s_cluster" else ())) for name, old in OLD_NAMES.items()}


def join_dynamic_groups(inventory: InventoryManager, hosts: Iterable[str]) -> dict[str, frozenset[str]]:
    """So that their group_vars apply. Returns the `group_names` that each host had before.

    A task runs in a forked worker, so no other task sees the change.
    """
    before = {host: frozenset(each.name for each in inventory.get_host(host).get_groups()) - {"all"} for host in hosts}
    for host, own in before.items():
        for name in gained_by(own):
            add_to_group(inventory, host, name)
    return before


def add_to_group(inventory: InventoryManager, host: str, group: str) -> None:
    if group not in inventory.groups:
        inventory.add_group(group)
        inventory.groups["all"].add_child_group(inventory.groups[group])
    inventory.add_host(host, group)


def gained_by(own: frozenset[str]) -> list[str]:
    """The groups that a member of `own` joins."""
    gained: list[str] = []
    for name, sources in _SOURCES.items():
        if name not in own and not own.union(gained).isdisjoint(sources):
            gained.append(name)
    return gained

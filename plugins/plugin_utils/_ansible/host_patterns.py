# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The `hosts` of a play, where a variable gives them."""

from __future__ import annotations

from collections.abc import Sequence

from ansible.errors import AnsibleError
from ansible.inventory.manager import split_host_pattern

from .inventory import Inventory
from .variables import Variables


def without_a_host(inventory: Inventory) -> Variables:
    """Ansible works out a play's `hosts` before it has one, and so without the variables of the inventory."""
    task = inventory.task
    return Variables(task.get_loader(), task.get_variable_manager().get_vars(play=task.get_play(), task=task))


def terms_of(pattern: str | Sequence[str]) -> list[str]:
    return [str(term) for term in split_host_pattern(pattern if isinstance(pattern, str) else list(pattern))]


def hosts_of(inventory: Inventory, terms: Sequence[str]) -> list[str]:
    """Those of the inventory, which the implicit localhost is not. A term that Ansible refuses matches none."""
    try:
        found = inventory.matching(terms)
    except (AnsibleError, IndexError):
        return []
    known = frozenset(inventory.group("all"))
    return [host for host in found if host in known]

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The facts by which kubespray knows a host's address, with the values that its facts.yml gives them."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

from ..._ansible.variables import Variables
from .checkout import Kubespray
from .host import families

HOSTNAME = "ansible_hostname"

_GATHERED = ("default_ipv4", "default_ipv6", "all_ipv4_addresses", "all_ipv6_addresses", "hostname")
ADDRESS_FACTS = (*(f"ansible_{name}" for name in _GATHERED), "fallback_ip", "main_ip", "main_ips", "main_access_ip")
"""All that any release reads of another host."""
_NO_ROUTE = {4: "127.0.0.1", 6: "::1"}
_NETWORK_FACTS = "network_facts/tasks/main.y*ml"


class AddressFact(Enum):
    """What a release reads of another host to reach it."""

    MAIN = "main_access_ip"
    """Worked out from the inventory and the default route, while the host is in a play."""
    FALLBACK = "fallback_ip"
    """The default route's address, set while the host is in a play, and read where it has no ip or access_ip."""
    DEFAULT = "ansible_default_ipv4"
    """Read likewise. Where it is not cached, scale.yml gathers it by itself, inside the limit or not."""


def address_fact(kubespray: Kubespray) -> AddressFact | None:
    tasks = kubespray.text(f"{kubespray.defaults_role.name}/tasks/*.y*ml")
    if "main_access_ip:" in kubespray.text(_NETWORK_FACTS):
        return AddressFact.MAIN
    if "fallback_ips:" in tasks:
        return AddressFact.DEFAULT
    return AddressFact.FALLBACK if "fallback_ip:" in tasks else None


def facts_to_keep(kubespray: Kubespray, variables: Variables, gathered: Mapping[str, Any] | None) -> dict[str, object]:
    """`gathered` is None for a host that did not answer, which gets only what the inventory alone decides."""
    facts = {f"ansible_{name}": value for name, value in (gathered or {}).items() if name in _GATHERED}
    kind = address_fact(kubespray)
    if kind is AddressFact.MAIN:
        return facts | _main_facts(kubespray, variables, gathered)
    if kind is AddressFact.FALLBACK and gathered is not None:
        return facts | {kind.value: _default_address(gathered, 4)}
    return facts


def own_address(variables: Variables, gathered: Mapping[str, Any]) -> str:
    """The address that the host's kubelet will be given."""
    family = families(variables)[0]
    return given_address(variables) or _default_address(gathered, family)


def given_address(variables: Variables) -> str:
    return _given(variables, "ip", families(variables)[0])


def access_address(variables: Variables, gathered: Mapping[str, Any]) -> str:
    """Where other hosts should reach the host."""
    return _given(variables, "access_ip", families(variables)[0]) or own_address(variables, gathered)


def cached_address(kind: AddressFact, variables: Variables, cached: Mapping[str, Any], *, in_play: bool) -> str:
    """What scale.yml will take from the cache; empty where it takes nothing.

    Outside the play that is the host's `access_address`, and inside its `own_address`.
    """
    family = families(variables)[0]
    default = str((cached.get(f"ansible_default_ipv{family}") or {}).get("address", ""))
    if kind is AddressFact.MAIN and not in_play:
        return str(cached.get(kind.value, ""))
    if _given(variables, "ip", family) or (not in_play and _given(variables, "access_ip", family)):
        return ""
    if kind is AddressFact.DEFAULT:
        return "" if in_play else default
    # Later releases gather the default route only where the cache has none.
    return str(cached.get(kind.value, default)) if kind is AddressFact.FALLBACK else default


def _main_facts(kubespray: Kubespray, variables: Variables, gathered: Mapping[str, Any] | None) -> dict[str, object]:
    own, access = [], []
    for family in families(variables):
        address = _given(variables, "ip", family) or ("" if gathered is None else _default_address(gathered, family))
        if not address:
            return {}
        own.append(address)
        access.append(_given(variables, "access_ip", family) or address)
    facts: dict[str, object] = {"main_ip": own[0], "main_access_ip": access[0]}
    if "main_ip + ','" in kubespray.text(_NETWORK_FACTS):
        own, access = [",".join(own)], [",".join(access)]
    return facts | {"main_ips": own, "main_access_ips": access}


def _given(variables: Variables, name: str, family: int) -> str:
    return str(variables.optional(name if family == 4 else f"{name}6") or "")


def _default_address(gathered: Mapping[str, Any], family: int) -> str:
    return str(gathered.get(f"default_ipv{family}", {}).get("address", _NO_ROUTE[family]))

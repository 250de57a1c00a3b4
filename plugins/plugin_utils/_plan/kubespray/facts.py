# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The facts by which kubespray knows a host's address, with the values that its facts.yml gives them.

They were compared with those of the real facts.yml of 2.24.3, 2.27.1, 2.28.1 and 2.31.0.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._ansible.fact_cache import GATHERED
from .checkout import Kubespray
from .features import AddressFact
from .host import families
from .variables import HostVariables

HOSTNAME = "ansible_hostname"

_NO_ROUTE = {4: "127.0.0.1", 6: "::1"}


def facts_to_keep(
    kubespray: Kubespray, variables: HostVariables, gathered: Mapping[str, Any] | None
) -> dict[str, object]:
    """`gathered` is None for a host that did not answer, which gets only what the inventory alone decides."""
    facts = {f"ansible_{name}": value for name, value in (gathered or {}).items() if name in GATHERED}
    kind = kubespray.features.address_fact
    if kind is AddressFact.MAIN:
        return facts | _main_facts(kubespray, variables, gathered)
    if kind is AddressFact.FALLBACK and gathered is not None:
        return facts | {kind.value: _default_address(gathered, 4)}
    return facts


def own_address(variables: HostVariables, gathered: Mapping[str, Any], family: int = 0) -> str:
    """The address that the host's kubelet will be given; by default that of the first family."""
    family = family or families(variables)[0]
    return given_address(variables, family) or _default_address(gathered, family)


def access_address(variables: HostVariables, gathered: Mapping[str, Any]) -> str:
    """Where other hosts should reach the host."""
    return given_access_address(variables) or own_address(variables, gathered)


def cached_address(kind: AddressFact, variables: HostVariables, cached: Mapping[str, Any], *, in_play: bool) -> str:
    """What scale.yml will take from the cache; empty where it takes nothing.

    Outside the play that is the host's `access_address`, and inside its `own_address`.
    """
    family = families(variables)[0]
    default = str((cached.get(f"ansible_default_ipv{family}") or {}).get("address", ""))
    if kind is AddressFact.MAIN and not in_play:
        return str(cached.get(kind.value, ""))
    if given_address(variables, family) or (not in_play and given_access_address(variables, family)):
        return ""
    if kind is AddressFact.DEFAULT:
        return "" if in_play else default
    # Later releases gather the default route only where the cache has none.
    return str(cached.get(kind.value, default)) if kind is AddressFact.FALLBACK else default


def _main_facts(
    kubespray: Kubespray, variables: HostVariables, gathered: Mapping[str, Any] | None
) -> dict[str, object]:
    own, access = [], []
    for family in families(variables):
        address = given_address(variables, family) or ("" if gathered is None else _default_address(gathered, family))
        if not address:
            return {}
        own.append(address)
        access.append(given_access_address(variables, family) or address)
    facts: dict[str, object] = {"main_ip": own[0], "main_access_ip": access[0]}
    if kubespray.features.joins_both_families:
        own, access = [",".join(own)], [",".join(access)]
    return facts | {"main_ips": own, "main_access_ips": access}


def given_address(variables: HostVariables, family: int = 0) -> str:
    """The inventory's `ip` of that family; by default that of the node's address."""
    return variables.ip if (family or families(variables)[0]) == 4 else variables.ip6


def given_access_address(variables: HostVariables, family: int = 0) -> str:
    return variables.access_ip if (family or families(variables)[0]) == 4 else variables.access_ip6


def _default_address(gathered: Mapping[str, Any], family: int) -> str:
    return str(gathered.get(f"default_ipv{family}", {}).get("address", _NO_ROUTE[family]))

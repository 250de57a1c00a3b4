# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The tunnel devices of a host, which show what its pod network sends between nodes."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Tuple

from ..._core.programs import output_or_nothing

_KINDS = ("vxlan", "geneve", "ipip")
WIREGUARD = {"wireguard.cali": 51820, "cilium_wg0": 51871, "flannel-wg": 51820}
"""The devices of the network plugins, with their default ports, as `ip` shows none."""


@dataclass(frozen=True)
class Tunnel:
    device: str
    port: int = 0
    """Its UDP port. IP in IP has none."""
    mtu: int = 0
    local: str = ""
    """The address that it sends from, if it is bound to one."""
    addresses: Tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"UDP {self.port}" if self.port else "IP protocol 4"


def read_tunnels(timeout: float) -> Tuple[Tunnel, ...]:
    with suppress(ValueError):
        return tunnels_in(output_or_nothing("ip", "-details", "-json", "address", "show", "up", timeout=timeout))
    return ()


def tunnels_in(listing: str) -> Tuple[Tunnel, ...]:
    tunnels = []
    for link in json.loads(listing):
        if link.get("ifname") in WIREGUARD:  # a device that is down is an empty object
            tunnels.append(Tunnel(link["ifname"], WIREGUARD[link["ifname"]], link["mtu"]))
        elif link.get("linkinfo", {}).get("info_kind") in _KINDS:
            data = link["linkinfo"].get("info_data", {})
            local = data.get("local") or data.get("local6") or "any"
            addresses = tuple(each["local"] for each in link.get("addr_info", ()) if "local" in each)
            tunnels.append(
                Tunnel(link["ifname"], data.get("port", 0), link["mtu"], local * (local != "any"), addresses)
            )
    return tuple(tunnels)

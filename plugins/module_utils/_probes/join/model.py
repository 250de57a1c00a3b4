# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How a new host will join."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional, Tuple


@dataclass(frozen=True)
class Endpoint:
    """An address of the Kubernetes API."""

    host: str
    """The name or address (IPv6 without brackets) that the certificate must carry."""
    port: int
    origin: str
    """Where it comes from, for a fix: `loadbalancer_apiserver`, or `the address of cp1`."""
    address: str = ""
    """Where to connect, if that is not `host`, as for a name that kubespray will write to /etc/hosts."""

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Join:
    file_discovery: bool = False
    discovery: Optional[Endpoint] = None
    """Where kubeadm asks for cluster-info. None: at the server that cluster-info names, or by file."""
    proxied: Tuple[Endpoint, ...] = ()
    """The control planes behind the host's local API proxy; the certificate must carry `localhost`."""
    kubelet: Optional[Endpoint] = None
    """Where the kubelet will be pointed after the join, if that is not the local proxy."""
    local_name: str = ""
    """The name by which the kubelet will reach the local proxy, if it must resolve already."""
    has_file_discovery: bool = False
    """Whether this kubespray can discover by file at all."""

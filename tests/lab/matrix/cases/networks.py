"""Hosts whose names, paths or pod network are not in order."""

from __future__ import annotations

import json

from tests.lab.hosts import network
from tests.lab.matrix.case import broken, odd
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


def _leave_cni_file(new: Newcomer, name: str) -> None:
    bridge = {"type": "bridge", "bridge": "old0", "ipam": {"type": "host-local", "subnet": "172.31.0.0/24"}}
    new.host.write(f"/etc/cni/net.d/{name}", json.dumps({"cniVersion": "1.0.0", "name": "old", "plugins": [bridge]}))


@broken("host.leftovers", "other_cni", party="ready_but_bad", afterwards="other_cni")
def cni_file_first(new: Newcomer) -> None:
    """A file of another pod network sorts before the cluster's (preloaded)."""
    preload(new)
    _leave_cni_file(new, "05-old.conflist")


@broken(
    "host.dns",
    "no_localhost",
    party="ready_but_bad",
    only_with_kubespray="the local API proxy is kubespray's",
    afterwards="no_localhost",
)
def localhost_unknown(new: Newcomer) -> None:
    """`/etc/hosts` lacks `localhost`, by which the kubelet reaches the local API proxy (preloaded)."""
    preload(new)
    new.host.run("sed -i /localhost/d /etc/hosts")


@broken("inventory.address", "no_ping", only_with_kubespray="the ping is kubespray's")
def access_ip_silent(new: Newcomer) -> None:
    """`access_ip` does not answer a ping."""
    new.set(access_ip="192.0.2.7")


@broken("network.api", "path_mtu", party="kubelet", afterwards="path_mtu")
def path_mtu_small(new: Newcomer) -> None:
    """The path to the control plane drops packets of over 1,400 bytes in silence (preloaded)."""
    preload(new)
    # Otherwise the filter would see several segments as one packet.
    new.host.run("ip link set eth0 gso_max_segs 1")
    rule = f"ip daddr {new.lab.control_plane.address} ip length > 1400 drop"
    new.host.run(
        "nft -f -", stdin=f"table inet path {{ chain out {{ type filter hook output priority 0; {rule}; }}; }}\n"
    )


@odd(host="tuned", party="tuned")
def cni_file_last(new: Newcomer) -> None:
    """A file of another pod network sorts after the cluster's."""
    _leave_cni_file(new, "87-old.conflist")


@odd(host="used", party="used")
def forwarding_for_pods_only(new: Newcomer) -> None:
    """The host's firewall drops all forwarded packets but those of pods."""
    accepted = f"ip saddr {network.POD_NETWORK} accept; ct state established accept"
    chain = f"chain out {{ type filter hook forward priority 0; policy drop; {accepted}; }}"
    new.host.run("nft -f -", stdin=f"table inet own {{ {chain}; }}\n")

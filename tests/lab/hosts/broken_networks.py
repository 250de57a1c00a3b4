# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The hosts of the scenario pod_network: each joins in quarantine and is Ready, and most have a fault for pods."""

from __future__ import annotations

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tests.lab.hosts import Host, Lab, attach, images, mirror
from tests.lab.hosts.broken_joins import prepare

TAINT = {"key": "scaleguard.kube/unproven", "effect": "NoSchedule"}
PATH_MTU = 1400
_TUNNEL = "udp dport 4789"
_FOREIGN = {
    "cniVersion": "1.0.0",
    "name": "podman",
    "plugins": [
        {
            "type": "bridge",
            "bridge": "podman0",
            "isDefaultGateway": True,
            "ipam": {"type": "host-local", "subnet": "10.88.0.0/16"},
        }
    ],
}

FAULTS: dict[str, Callable[[Host], None]] = {
    "net-no-ping": lambda host: host.filter("meta l4proto icmp drop", "input", "forward", "output"),
    "net-port": lambda host: host.filter(f"{_TUNNEL} drop", "input", "output"),
    "net-inward": lambda host: host.filter(f"{_TUNNEL} drop", "input"),
    "net-forward": lambda host: host.filter("iifname vxlan.lab ct state new drop", "forward"),
    "net-mtu": lambda host: host.filter(f"{_TUNNEL} meta length gt {PATH_MTU} drop", "input", "output"),
    "net-dns": lambda host: host.filter("th dport 53 drop", "forward"),
    "net-cni": lambda host: host.write("/etc/cni/net.d/05-podman.conflist", json.dumps(_FOREIGN)),
}


def join(lab: Lab, host: Host) -> None:
    """With the image of kubespray's local proxy, as a worker has it."""
    prepare(lab, host)
    host.run(f"ctr --namespace k8s.io images pull --plain-http {mirror.REGISTRY}/library/nginx:{images.TAG}")
    lab.join(host, patience=120, taints=[TAINT])
    lab.wait_until_ready(host)


def main() -> None:
    lab = attach()

    def set_up(name: str) -> None:
        FAULTS[name](lab.host(name))
        join(lab, lab.host(name))

    with ThreadPoolExecutor(len(FAULTS)) as pool:
        list(pool.map(set_up, FAULTS))


if __name__ == "__main__":
    main()

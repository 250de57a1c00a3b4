# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Workers that exist only on paper, as large as real ones: a Node object, and the facts that kubespray caches."""

from __future__ import annotations

import hashlib
import ipaddress
from dataclasses import dataclass

from tests.lab.loopback.api import Object
from tests.lab.loopback.kubeadm import VERSION
from tests.lab.loopback.kubelets import readiness

# A Node lists at most 50 images. With these, its JSON is about 10 kB.
_IMAGES = 30
# With these, the file in the fact cache is about 45 kB, like that of a node in the host lab.
_SERVICES = 280


@dataclass(frozen=True)
class Member:
    number: int

    @property
    def name(self) -> str:
        return f"node-{self.number}"

    @property
    def address(self) -> str:
        return str(ipaddress.ip_address("198.18.0.1") + self.number)

    def node(self, *, ready: bool = True) -> Object:
        mark = hashlib.sha256(self.name.encode()).hexdigest()
        resources = {"cpu": "16", "memory": "65842176Ki", "ephemeral-storage": "203056560Ki", "pods": "110"}
        images = (f"registry.example/team/service-{number}" for number in range(_IMAGES))
        status = {
            **readiness(str(ready)),
            "addresses": [{"type": "InternalIP", "address": self.address}, {"type": "Hostname", "address": self.name}],
            "capacity": resources,
            "allocatable": resources,
            "images": [{"names": [f"{image}@sha256:{mark}", f"{image}:1.2.3"], "sizeBytes": 10**8} for image in images],
            "nodeInfo": {
                "kubeletVersion": f"v{VERSION}",
                "containerRuntimeVersion": "containerd://2.2.3",
                "machineID": mark[:32],
                "systemUUID": mark[32:],
            },
        }
        labels = {"kubernetes.io/hostname": self.name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
        return {"metadata": {"name": self.name, "labels": labels}, "status": status}

    def facts(self) -> dict[str, object]:
        units = (f"unit-number-{number}.service" for number in range(_SERVICES))
        return {
            "ansible_hostname": self.name,
            "ansible_default_ipv4": {"address": self.address, "interface": "eth0"},
            "ansible_all_ipv4_addresses": [self.address],
            **dict.fromkeys(("main_ip", "main_access_ip"), self.address),
            "services": {
                unit: {"name": unit, "source": "systemd", "state": "stopped", "status": "static"} for unit in units
            },
        }

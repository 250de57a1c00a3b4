"""The host lab: real hosts with systemd, sshd, containerd and kubelet, in namespaces. See docs/lab.md."""

from tests.lab.hosts import mirror
from tests.lab.hosts.host import Host
from tests.lab.hosts.host_image import SUDO_USER
from tests.lab.hosts.kubeadm import Part
from tests.lab.hosts.lab import Lab, Shape
from tests.lab.hosts.lifecycle import attach, down, kubespray_lab, up
from tests.lab.hosts.outages import Outage
from tests.lab.process import LabError, Result, wait_until

__all__ = [
    "SUDO_USER",
    "Host",
    "Lab",
    "LabError",
    "Outage",
    "Part",
    "Result",
    "Shape",
    "attach",
    "down",
    "kubespray_lab",
    "mirror",
    "up",
    "wait_until",
]

"""The host lab: real hosts with systemd, sshd, containerd and kubelet, in namespaces. See docs/lab.md."""

from tests.lab.hosts import mirror
from tests.lab.hosts.host import Host
from tests.lab.hosts.host_image import SUDO_USER
from tests.lab.hosts.kubeadm import Part
from tests.lab.hosts.lab import Lab
from tests.lab.hosts.lifecycle import attach, down, up
from tests.lab.process import LabError, Result, wait_until

__all__ = ["SUDO_USER", "Host", "Lab", "LabError", "Part", "Result", "attach", "down", "mirror", "up", "wait_until"]

"""The lab's closed network: one bridge in a namespace that has no other link. The controller side runs there."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.lab.process import Command, run, wait_until

CONTROLLER, MIRROR, VIRTUAL_ADDRESS = 1, 2, 5
LOAD_BALANCERS = {"lb1": 3, "lb2": 4}
CONTROL_PLANES = {"cp1": 10, "cp2": 9, "cp3": 8}
WORKERS = range(11, 251)
POD_NETWORK = "10.244.0.0/16"
SERVICE_NETWORK = "10.233.0.0/18"


def address(number: int) -> str:
    return f"10.77.0.{number}"


def mac(number: int) -> str:
    # It follows from the address, so no neighbour's ARP entry goes stale when a new host takes an old address.
    return f"02:77:00:00:00:{number:02x}"


@dataclass(frozen=True)
class Network:
    namespace: str

    @property
    def path(self) -> Path:
        return Path("/run/netns") / self.namespace

    def inside(self, command: Command) -> Command:
        """`command`, changed so that it runs in the lab's network."""
        return ["nsenter", f"--net={self.path}", *command]

    def create(self) -> None:
        run(["ip", "netns", "add", self.namespace])
        self._ip(
            "link set lo up",
            f"link add br0 address {mac(CONTROLLER)} up type bridge",
            f"address add {address(CONTROLLER)}/24 dev br0",
        )
        run(self.inside(["sysctl", "net.ipv4.ip_forward=0"]))

    def destroy(self) -> None:
        if self.path.exists():
            wait_until(lambda: not self._end_processes(), f"the processes in {self.namespace} to end")
            run(["ip", "netns", "delete", self.namespace])

    def host_setup(self, number: int) -> str:
        """Commands for `ip -batch`, in a host's namespace, that give it a link to here."""
        lines = [
            "link set lo up",
            f"link add eth0 address {mac(number)} type veth peer name host{number} netns {self.namespace}",
            "link set eth0 up",
            f"address add {address(number)}/24 dev eth0",
            # Kubernetes and Ansible find a host's address by its default route. The gateway forwards nothing.
            f"route add default via {address(CONTROLLER)}",
        ]
        return "\n".join(lines) + "\n"

    def plug(self, number: int) -> None:
        self._ip(f"link set host{number} master br0 up")

    @contextlib.contextmanager
    def cut_off(self, number: int) -> Iterator[None]:
        """To all others the host is as if powered off: it does not even answer ARP."""
        self._ip(f"link set host{number} nomaster")
        try:
            yield
        finally:
            self.plug(number)

    def unplug(self, number: int) -> None:
        # The kernel would delete the link with the host's namespace, but later; it may also have done so already.
        run(["ip", "-netns", self.namespace, "link", "delete", f"host{number}"], check=False)

    def _ip(self, *commands: str) -> None:
        run(["ip", "-netns", self.namespace, "-batch", "-"], stdin="\n".join(commands) + "\n")

    def _end_processes(self) -> int:
        """Kill what was started in the lab's network and still runs, such as SSH masters; return how many."""
        pids = [int(pid) for pid in run(["ip", "netns", "pids", self.namespace]).stdout.split()]
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return len(pids)

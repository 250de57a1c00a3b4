"""One host: systemd in its own namespaces and cgroup, on an overlay root."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tests.lab.hosts import cgroups, network, tree
from tests.lab.process import SYSTEM_PATH, LabError, Result, run, wait_until

# Each of these would reach past the namespaces, to the machine's clock, modules, devices or logs.
_DROPPED_CAPABILITIES = "-sys_time,-sys_module,-sys_rawio,-syslog,-wake_alarm,-mac_admin,-audit_control"
_NAMESPACES = ("--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup")

Verdict = Literal["drop", "reject"]


@dataclass(frozen=True)
class Host:
    name: str
    number: int
    directory: Path
    lab_network: network.Network

    @property
    def address(self) -> str:
        return network.address(self.number)

    @property
    def is_running(self) -> bool:
        return self._init_pid() is not None

    @property
    def root(self) -> Path:
        """Its files, as the machine sees them."""
        return Path(f"/proc/{self._init_pid()}/root")

    @property
    def network_namespace(self) -> Path:
        return Path(f"/proc/{self._init_pid()}/ns/net")

    def run(self, script: str, *, check: bool = True, stdin: str = "", timeout: float = 120) -> Result:
        """Run a bash script as root. It enters the host's namespaces, so it works while SSH is blocked."""
        pid = self._init_pid()
        if pid is None:
            raise LabError(f"{self.name} is not running")
        enter = ["nsenter", f"--target={pid}", *_NAMESPACES, "setpriv", f"--bounding-set={_DROPPED_CAPABILITIES}"]
        env = {"PATH": SYSTEM_PATH, "HOME": "/root", "LANG": "C.UTF-8"}
        command = [*enter, "bash", "--norc", "-eo", "pipefail", "-c", script]
        return run(command, check=check, stdin=stdin, timeout=timeout, env=env)

    def write(self, path: str, text: str) -> None:
        self.run(f"install -D -m 644 /dev/stdin '{path}'", stdin=text)

    def block_outgoing(self, port: int | None = None, *, to: str | None = None, verdict: Verdict = "drop") -> None:
        """Stop what this host sends to an address, to a TCP port, or to both."""
        self._block("output", f"ip daddr {to}" if to else "", port, verdict)

    def block_incoming(self, port: int | None = None, *, source: str | None = None, verdict: Verdict = "drop") -> None:
        """Stop what arrives from an address, at a TCP port, or both."""
        self._block("input", f"ip saddr {source}" if source else "", port, verdict)

    def filter(self, rule: str, *hooks: str) -> None:
        """Add a rule of nftables at each of `hooks`, such as `input`."""
        lines = ["add table inet lab"]
        for hook in hooks:
            lines.append(f"add chain inet lab {hook} {{ type filter hook {hook} priority 0; }}")
            lines.append(f"add rule inet lab {hook} {rule}")
        self.run("nft -f -", stdin="\n".join(lines) + "\n")

    def unblock(self) -> None:
        self.run("nft -f -", stdin="add table inet lab\ndelete table inet lab\n")

    def boot(self, layers: Sequence[Path], volumes: Mapping[str, Path]) -> None:
        """Start from `layers` (topmost first) and what is in upper/, and return when sshd is listening."""
        tree.write(self.directory / "upper/etc", {"hostname": f"{self.name}\n", "machine-id": f"{uuid.uuid4().hex}\n"})
        tree.write(self.directory, {"network.ip": self.lab_network.host_setup(self.number)})
        (self.directory / "work").mkdir()
        (self.directory / "root").mkdir()
        command = [
            *cgroups.create(f"{self.lab_network.namespace}-{self.name}", self.directory / "cgroups"),
            # The fork makes PID 1. Its parent exits, so the host outlives this process and is alone in its cgroup.
            *("unshare", *_NAMESPACES, "setsid", "--fork", "bash", tree.FILES / "boot.sh", ":".join(map(str, layers))),
            *(argument for target, source in volumes.items() for argument in (source, target)),
        ]
        log = self.directory / "boot.log"
        with log.open("w") as output:
            env = {"PATH": SYSTEM_PATH, "DROPPED_CAPABILITIES": _DROPPED_CAPABILITIES}
            subprocess.call(
                command, cwd=self.directory, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            wait_until(lambda: self.is_running, f"{self.name} to start", timeout=10, interval=0.02)
            wait_until(self._has_booted, f"{self.name} to boot", interval=0.1)
        except LabError as error:
            raise LabError(f"{error}\n{log.read_text()}") from None
        self.lab_network.plug(self.number)

    def power_off(self) -> None:
        if pid := self._init_pid():
            # The kernel ends every process of a PID namespace with the first.
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not self.is_running, f"{self.name} to stop", interval=0.02)
        # Only now, so that peers such as SSH masters have seen their connections close.
        self.lab_network.unplug(self.number)
        cgroups.remove(self.directory / "cgroups")

    def _block(self, hook: str, address_match: str, port: int | None, verdict: Verdict) -> None:
        port_match = f"tcp dport {port}" if port else ""
        action = "reject with tcp reset" if verdict == "reject" and port else verdict
        self.filter(f"{address_match} {port_match} {action}", hook)

    def _has_booted(self) -> bool:
        pid = self._init_pid()
        if pid is None:
            raise LabError(f"{self.name} stopped while booting")
        # Until PID 1 is systemd, its mount namespace may still show the machine's own root.
        if Path(f"/proc/{pid}/comm").read_text() != "systemd\n":
            return False
        return self.run("systemctl is-active multi-user.target", check=False).exit_code == 0

    def _init_pid(self) -> int | None:
        try:
            pid, _state, started = _identity((self.directory / "init.stat").read_text())
            _pid, state, started_now = _identity(Path(f"/proc/{pid}/stat").read_text())
        except (OSError, ValueError):
            return None
        # The start time tells the host's init from a later process with the same id.
        return pid if started_now == started and state != "Z" else None


def _identity(stat: str) -> tuple[int, str, str]:
    """The id, state and start time in a line of /proc/PID/stat."""
    head, _unused, tail = stat.rpartition(") ")
    pid = int(head.partition(" ")[0])
    fields = tail.split()
    return pid, fields[0], fields[19]

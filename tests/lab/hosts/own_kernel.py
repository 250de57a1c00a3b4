"""A host that goes on under a kernel of its own, User Mode Linux, and so has cgroup v2 whatever the machine has.

That kernel has no cpuset controller and no nftables for IPv4, so Services do not work there.
"""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.lab.hosts import debian, network, tree
from tests.lab.hosts.host import Host
from tests.lab.hosts.lab import Lab
from tests.lab.process import Command, LabError, Result, run, wait_until

_NETWORK = """\
[Unit]
Before=ssh.service
[Service]
Type=oneshot
ExecStart=/bin/sh -ec 'ip link set vec0 name eth0; ip link set eth0 up; ip address add {address}/24 dev eth0; \\
  ip route add default via {gateway}; modprobe br_netfilter; sysctl net.ipv4.ip_forward=1'
# The kubelet exits unless it finds a clock speed there.
ExecStart=/bin/sh -ec 'sed "/^processor/a cpu MHz : 1000.0" /proc/cpuinfo > /run/cpuinfo; \\
  mount --bind /run/cpuinfo /proc/cpuinfo'
"""


@dataclass(frozen=True)
class Guest:
    lab: Lab
    host: Host

    def run(self, script: str, *, check: bool = True, stdin: str = "", timeout: float = 120) -> Result:
        command: Command = ["ssh", "-F", self.lab.ssh_config, self.host.address, script]
        return run(command, check=check, stdin=stdin, timeout=timeout)


@contextmanager
def booted(lab: Lab, host: Host) -> Iterator[Guest]:
    """For the block, a guest with a copy of the files of `host` has its address. The host is of no use afterwards."""
    package = debian.unpacked("testing", ["user-mode-linux"])
    files, disk = host.directory / "guest", host.directory / "guest.ext4"
    unit = _NETWORK.format(address=host.address, gateway=network.address(network.CONTROLLER))
    host.write("/etc/systemd/system/network.service", unit)
    host.run("systemctl add-wants multi-user.target network.service; systemctl stop containerd kubelet ssh")
    run(["cp", "--archive", "--one-file-system", f"{host.root}/.", files])
    run(["cp", "--archive", package / "usr/lib/uml/modules", files / "usr/lib"])
    tree.write(files, {"etc/fstab": "/dev/ubda / ext4 rw 0 0\n"})
    run(["mkfs.ext4", "-q", "-d", files, disk, "8G"])
    host.run("ip address flush dev eth0")

    # The kernel is a program of Debian's testing, and needs that C library.
    libraries = "usr/lib/x86_64-linux-gnu"
    kernel: Command = [
        "sh",
        "-c",
        f'mount --bind "$0/{libraries}" /{libraries} && exec "$0/usr/bin/linux.uml" "$@"',
        package,
    ]
    link = f"vec0:transport=raw,ifname=eth0,mac={network.mac(host.number)}"
    options = ["mem=2G", "seccomp=auto", f"ubd0={disk}", "root=/dev/ubda", "rw", link, f"uml_dir={host.directory}"]
    # In a PID namespace of its own, all of the kernel's processes end with the first.
    contained = ["nsenter", f"--net={host.network_namespace}", "unshare", "--mount-proc", "--pid", "--kill-child"]
    with (host.directory / "guest.log").open("w") as log:
        process = subprocess.Popen(
            [*contained, *kernel, *options, "con=null", "con0=null,fd:1"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        guest = Guest(lab, host)

        def has_booted() -> bool:
            if process.poll() is not None:
                raise LabError(f"the guest stopped while booting:\n{Path(log.name).read_text()[-2000:]}")
            return guest.run("true", check=False, timeout=10).exit_code == 0

        wait_until(has_booted, "the guest to boot", 60, interval=1)
        yield guest
    finally:
        process.kill()
        process.wait()

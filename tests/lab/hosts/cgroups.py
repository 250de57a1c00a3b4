"""A cgroup subtree for each host, which its systemd and kubelet then manage.

Under hybrid v1 it is below the caller's own. Under v2 it is a scope that the machine's systemd delegates, since the
caller's cgroup cannot pass controllers on. That was run only under QEMU's emulation, where `kubeadm init` outlasts its
deadline.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from tests.lab.process import Command, wait_until

_ROOT = Path("/sys/fs/cgroup")
_JOIN = 'while read -r cgroup; do echo $$ > "$cgroup/cgroup.procs"; done < "$0"; exec "$@"'


def create(name: str, record: Path) -> Command:
    """Make the cgroup `name` and return a command prefix that runs in it. `record` keeps what `remove` needs."""
    if (_ROOT / "cgroup.controllers").exists():
        # In cgroup v2 a cgroup that holds processes, as the caller's does, cannot pass controllers to a child. So the
        # machine's systemd delegates a scope, and removes it when its last process ends.
        return ["systemd-run", "--quiet", "--scope", "--collect", "--property=Delegate=yes", f"--description={name}"]

    cgroups = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _unused, controllers, own = line.split(":", 2)
        cgroups.append(_ROOT / (controllers.removeprefix("name=") or "unified") / own.lstrip("/") / name)
    record.write_text("".join(f"{cgroup}\n" for cgroup in cgroups))
    for cgroup in cgroups:
        cgroup.mkdir()
        # A new cpuset is empty, and takes no process until it is filled.
        for setting in (cgroup / "cpuset.cpus", cgroup / "cpuset.mems"):
            if setting.exists():
                setting.write_text((cgroup.parent / setting.name).read_text())
    return ["sh", "-ec", _JOIN, record]


def remove(record: Path) -> None:
    cgroups = record.read_text().splitlines() if record.exists() else []
    wait_until(lambda: all(map(_try_to_remove, cgroups)), f"the cgroups in {record} to empty", interval=0.05)


def _try_to_remove(cgroup: str) -> bool:
    for directory, _unused, _unused in os.walk(cgroup, topdown=False):
        with contextlib.suppress(OSError):
            Path(directory).rmdir()
    return not Path(cgroup).exists()

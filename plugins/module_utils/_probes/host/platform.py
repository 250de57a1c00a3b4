# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a host runs on, and which of Kubernetes' programs it has already."""

from __future__ import annotations

import platform
from dataclasses import dataclass, field
from pathlib import Path
from typing import Dict, Tuple

from ..._core.concurrency import side_by_side
from ..._core.programs import find_program, output_or_nothing
from ..._core.versions import find_version
from .tree import Tree

RUNTIME_PROGRAMS = {"containerd": "containerd", "crio": "crio", "docker": "dockerd"}
_VERSION_ARGUMENTS = {
    "kubeadm": ("version", "-o", "short"),
    "kubelet": ("--version",),
    **dict.fromkeys(RUNTIME_PROGRAMS.values(), ("--version",)),
}

_CONTROLLERS = {
    1: ("cpu", "cpuacct", "cpuset", "devices", "freezer", "memory", "pids"),
    2: ("cpu", "cpuset", "memory", "pids"),
}


@dataclass(frozen=True)
class Platform:
    kernel: str = ""
    glibc: str = ""
    """Empty where the C library is another."""
    cgroup_version: int = 0
    """0 where neither is mounted."""
    programs: Dict[str, str] = field(default_factory=dict)
    """The version of each that is installed; empty for one that does not tell."""
    missing_controllers: Tuple[str, ...] = ()
    """Of the cgroup controllers that kubeadm requires."""


def read_platform(bin_dir: str, timeout: float) -> Platform:
    paths = {name: path for name in _VERSION_ARGUMENTS if (path := find_program(name, bin_dir))}
    versions = side_by_side(
        lambda name: str(
            find_version(output_or_nothing(paths[name], *_VERSION_ARGUMENTS[name], timeout=timeout)) or ""
        ),
        list(paths),
        timeout=timeout,
        late=lambda _name: "",
    )
    library, version = platform.libc_ver()
    glibc, cgroups = version if library == "glibc" else "", _cgroups()
    return Platform(
        platform.release(), glibc, cgroups, dict(zip(paths, versions)), missing_controllers(Tree(), cgroups)
    )


def _cgroups() -> int:
    """As kubeadm decides it: the hybrid layout counts as v1."""
    root = Path("/sys/fs/cgroup")
    if (root / "cgroup.controllers").exists():
        return 2
    return 1 if (root / "memory").is_dir() else 0


def missing_controllers(tree: Tree, cgroup_version: int) -> Tuple[str, ...]:
    if cgroup_version == 2:
        enabled = tree.text("/sys/fs/cgroup/cgroup.controllers").split()
    else:
        enabled = [row[0] for row in map(str.split, tree.text("/proc/cgroups").splitlines()) if row[-1] == "1"]
    return tuple(name for name in _CONTROLLERS.get(cgroup_version, ()) if name not in enabled)

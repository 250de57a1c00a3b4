# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a host runs on, and which of Kubernetes' programs it has already."""

from __future__ import annotations

import platform
from dataclasses import dataclass, field
from pathlib import Path
from typing import Dict

from ..._core.concurrency import side_by_side
from ..._core.programs import find_program, output_or_nothing
from ..._core.versions import find_version

RUNTIME_PROGRAMS = {"containerd": "containerd", "crio": "crio", "docker": "dockerd"}
_VERSION_ARGUMENTS = {
    "kubeadm": ("version", "-o", "short"),
    "kubelet": ("--version",),
    **dict.fromkeys(RUNTIME_PROGRAMS.values(), ("--version",)),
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
    return Platform(platform.release(), version if library == "glibc" else "", _cgroups(), dict(zip(paths, versions)))


def _cgroups() -> int:
    """As kubeadm decides it: the hybrid layout counts as v1."""
    root = Path("/sys/fs/cgroup")
    if (root / "cgroup.controllers").exists():
        return 2
    return 1 if (root / "memory").is_dir() else 0

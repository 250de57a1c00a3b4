# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The file systems that hold, or will hold, some directories."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Dict, Iterable

if TYPE_CHECKING:
    from .tree import Tree


@dataclass(frozen=True)
class Volume:
    mount: str
    device: int
    size: int
    free: int
    """Bytes, without root's reserve, as the kubelet counts them."""
    inodes: int = 0
    """0 where the file system makes them as needed."""
    free_inodes: int = 0
    read_only: bool = False
    noexec: bool = False


def read_volumes(tree: Tree, directories: Iterable[str]) -> Dict[str, Volume]:
    return {directory: _volume(tree, directory) for directory in directories}


def _volume(tree: Tree, directory: str) -> Volume:
    path = tree.path(directory).resolve()
    existing = next(each for each in (path, *path.parents) if each.exists())
    usage = os.statvfs(existing)
    # Unlike a comparison of devices, the mount table also shows bind mounts.
    mounts = {line.split()[1] for line in tree.text("/proc/mounts").splitlines()}
    return Volume(
        mount=next((str(each) for each in (existing, *existing.parents) if str(each) in mounts), "/"),
        device=existing.stat().st_dev,
        size=usage.f_blocks * usage.f_frsize,
        free=usage.f_bavail * usage.f_frsize,
        inodes=usage.f_files,
        free_inodes=usage.f_ffree,
        read_only=bool(usage.f_flag & os.ST_RDONLY),
        noexec=bool(usage.f_flag & os.ST_NOEXEC),
    )

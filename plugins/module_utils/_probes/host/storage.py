# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The file systems that hold, or will hold, some directories."""

from __future__ import annotations

import fcntl
import os
import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Dict, Iterable

if TYPE_CHECKING:
    from pathlib import Path

    from .tree import Tree

# XFS_IOC_FSGEOMETRY_V1, its result up to the flags, and the flag for ftype=1.
_XFS_GEOMETRY, _XFS_FLAGS, _XFS_FTYPE = 0x80705864, struct.Struct("92xI16x"), 0x10000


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
    kind: str = ""
    """The file system's type."""
    lacks_file_types: bool = False
    """Whether it is an XFS that was made with ftype=0."""
    zfs_version: str = ""


def read_volumes(tree: Tree, directories: Iterable[str]) -> Dict[str, Volume]:
    return {directory: _volume(tree, directory) for directory in directories}


def _volume(tree: Tree, directory: str) -> Volume:
    path = tree.path(directory).resolve()
    existing = next(each for each in (path, *path.parents) if each.exists())
    usage = os.statvfs(existing)
    # Unlike a comparison of devices, the mount table also shows bind mounts.
    kinds = {row[1]: row[2] for row in map(str.split, tree.text("/proc/mounts").splitlines())}
    mount = next((str(each) for each in (existing, *existing.parents) if str(each) in kinds), "/")
    return Volume(
        mount=mount,
        device=existing.stat().st_dev,
        size=usage.f_blocks * usage.f_frsize,
        free=usage.f_bavail * usage.f_frsize,
        inodes=usage.f_files,
        free_inodes=usage.f_ffree,
        read_only=bool(usage.f_flag & os.ST_RDONLY),
        noexec=bool(usage.f_flag & os.ST_NOEXEC),
        kind=kinds.get(mount, ""),
        lacks_file_types=kinds.get(mount) == "xfs" and _lacks_file_types(existing),
        zfs_version=tree.text("/sys/module/zfs/version").strip(),
    )


def _lacks_file_types(directory: Path) -> bool:
    with suppress(OSError):  # a few architectures number the request otherwise
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            return not _XFS_FLAGS.unpack(fcntl.ioctl(descriptor, _XFS_GEOMETRY, bytes(_XFS_FLAGS.size)))[0] & _XFS_FTYPE
        finally:
            os.close(descriptor)
    return False

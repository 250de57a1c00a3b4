# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host's file systems can take what a node writes, and keep the kubelet content.

The floors for free space are this collection's own, low on purpose, and added up on each file system. The other
thresholds are the kubelet's `evictionHard`. `local_release_dir` may be noexec, as scale.yml runs nothing from there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.quantities import threshold
from ....module_utils._probes.host.storage import Volume
from ..._engine.checks import check
from ..._inputs.pre_scale.cluster import Joined
from ..._inputs.pre_scale.host_state import Volumes
from ..._plan.kubelet import Kubelet
from ..._plan.needs import MIB, Directory, Needs, Use

_ROOM_FOR_IMAGES = 2048 * MIB
_FEWEST_INODES = 1000


@check(
    "host.storage",
    "There are space and inodes to spare, and no read-only or noexec mount is in the way.",
    fix="Free or add space, remount the file system, or point the directory's variable elsewhere.",
)
def storage(needs: Needs, volumes: Volumes, kubelet: Kubelet | None = None, *, joined: Joined) -> Iterator[Finding]:
    sharing: dict[int, list[Directory]] = defaultdict(list)
    for directory in needs.directories:
        sharing[volumes[directory.path].device].append(directory)
    eviction = kubelet.eviction if kubelet else needs.eviction
    return or_else(
        passed("the file systems have room, and allow what will be done on them"),
        *(_mount(directory, volumes[directory.path]) for directory in needs.directories),
        *(_room(group, volumes[group[0].path], eviction, joined=joined) for group in sharing.values()),
    )


def _mount(directory: Directory, volume: Volume) -> Iterator[Finding]:
    place = f"{directory.path} is on {volume.mount}"
    move = f", or point {directory.variable} elsewhere" if directory.variable else ""
    # Programs that are in place already may well be on a read-only image.
    if volume.read_only and (directory.size or directory.use is not Use.PROGRAMS):
        message, fix = f"{place}, which is read-only", f"mount -o remount,rw {volume.mount}{move}"
        yield problem(Status.FAIL, "read_only", message, fix=fix, subject=directory.path)
    if volume.noexec and directory.use is Use.PROGRAMS:
        message = f"{place}, which is mounted noexec, and programs are to run from there"
        fix = f"mount -o remount,exec {volume.mount}, also in /etc/fstab{move}"
        yield problem(Status.FAIL, "noexec", message, fix=fix, subject=directory.path)


def _room(
    directories: Sequence[Directory], volume: Volume, eviction: Mapping[str, str], *, joined: bool
) -> Iterator[Finding]:
    if volume.read_only or not volume.size:
        return
    written = 0 if joined else sum(directory.size for directory in directories)
    uses = {directory.use for directory in directories}
    variables = " or ".join(directory.variable for directory in directories if directory.variable)
    fix = f"free or add space on {volume.mount}" + (f", or point {variables} elsewhere" if variables else "")

    def short(status: Status, cause: str, message: str) -> Finding:
        sizes = {"free_bytes": volume.free, "free_inodes": volume.free_inodes}
        return problem(status, cause, f"{volume.mount} {message}", fix=fix, subject=volume.mount, root="", **sizes)

    def crossed(measure: str, left: int, total: int) -> str:
        signals = (f"{use.value}.{measure}" for use in (Use.KUBELET, Use.IMAGES) if use in uses)
        return next((each for each in signals if left < (threshold(eviction.get(each, ""), total) or 0)), "")

    free, paths = f"has {volume.free // MIB} MiB free", ", ".join(directory.path for directory in directories)
    if volume.free < written:
        yield short(Status.FAIL, "no_space", f"{free}; at least {written // MIB} MiB will be written to {paths}")
    elif signal := crossed("available", volume.free - written, volume.size):
        message = f"{free} of {volume.size // MIB}; below {eviction[signal]} ({signal}) the kubelet refuses pods"
        yield short(Status.FAIL, "disk_pressure", message)
    elif Use.IMAGES in uses and volume.free - written < _ROOM_FOR_IMAGES:
        yield short(Status.WARN, "little_space", f"{free}; expected {_ROOM_FOR_IMAGES // MIB} MiB or more for images")
    if (
        volume.inodes
        and written
        and volume.free_inodes < (_FEWEST_INODES if Use.IMAGES in uses else len(directories) * 10)
    ):
        yield short(Status.FAIL, "no_inodes", f"has {volume.free_inodes} inodes free, too few for {paths}")
    elif volume.inodes and (signal := crossed("inodesFree", volume.free_inodes, volume.inodes)):
        message = f"has {volume.free_inodes} inodes free; below {eviction[signal]} ({signal}) the kubelet refuses pods"
        yield short(Status.FAIL, "disk_pressure", message)

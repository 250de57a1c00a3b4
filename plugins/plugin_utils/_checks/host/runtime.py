# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the container runtime would accept its configuration, and could store images on this host.

The rules are those of containerd's own validation. Of a runtime that kubespray does not configure, only
`disabled_plugins` and the snapshotter are read.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.pins import Pins
from ....module_utils._core.tables import at, table_at
from ....module_utils._core.versions import Version, find_version
from ....module_utils._core.wording import counted, some
from ....module_utils._probes.artifacts.containerd_config import (
    OLD_CRI_PLUGIN,
    default_runtime,
    refused_beside_config_path,
)
from ....module_utils._probes.host.leftovers import Leftovers
from ....module_utils._probes.host.system import ModuleState, System
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.host_state import OVERLAY, Volumes, snapshot_directory
from ..._plan.needs import Directory, Needs, Use
from ..._plan.runtime import RuntimeFiles
from .system import lacking_module

_NO_OVERLAY_ON = ("overlay", "aufs", "ecryptfs", "nfs", "nfs4", "cifs", "smb3", "vfat", "exfat", "9p")


@check(
    "host.runtime",
    "The runtime accepts the configuration that kubespray writes, and its snapshotter suits the host.",
    fix="Correct `containerd_extra_args` or the variable that is named. Put the runtime's storage on ext4 or XFS, or "
    "choose another `containerd_snapshotter`.",
)
def runtime(files: RuntimeFiles, needs: Needs, host: System, volumes: Volumes) -> Iterator[Finding]:
    storage = [each for each in needs.directories if each.use is Use.IMAGES]
    return or_else(
        passed(f"the runtime's configuration will do ({counted(len(files.read), 'file')})"),
        _syntax(files),
        _containerd(files) if files.containerd_file else (),
        _overlay(host, Status.FAIL) if files.snapshotter == "overlayfs" else (),
        *(_file_system(files.snapshotter, each, volumes) for each in storage),
    )


@part_of(runtime)
def own_runtime(needs: Needs, host: System, found: Leftovers | None) -> Iterator[Finding]:
    has_another = found and (found.runs_cri_dockerd or "crio" in found.runtimes)
    is_containerd = needs.own_runtime == "containerd" and not has_another
    if is_containerd and host.containerd_snapshotter:
        yield from _overlay(host, Status.FAIL) if host.containerd_snapshotter == "overlayfs" else ()
    elif needs.own_runtime or needs.sole_runtime == "docker":  # it may fall back on another storage driver
        yield from _overlay(host, Status.WARN)
    if is_containerd and host.containerd_disables_cri:
        path = "/etc/containerd/config.toml"
        message = f"{path} disables the CRI plugin, and the join does not replace that file"
        fix = "take cri out of disabled_plugins, and restart containerd"
        yield problem(Status.FAIL, "no_cri", message, fix=fix, subject=path)


@part_of(runtime)
def unpacker(files: RuntimeFiles | None, pins: Pins | None) -> Iterator[Finding]:
    """From 2.1, containerd pulls through its transfer service. After 2.2, or for erofs, it may do better."""
    version = find_version(pins.runtime_version) if pins else None
    if files and files.lacks_unpacker and version and version >= Version(2, 1):
        message = f"containerd {version} cannot unpack images for the snapshotter {files.snapshotter}, so no pull works"
        fix = (
            'add to containerd_extra_args the table [[plugins."io.containerd.transfer.v1.local".unpack_config]], '
            f'with snapshotter = "{files.snapshotter}" and the host\'s platform, such as platform = "linux/amd64"'
        )
        status = Status.FAIL if version < Version(2, 3) and files.snapshotter != "erofs" else Status.WARN
        yield problem(status, "no_unpacker", message, fix=fix, subject=files.snapshotter)


def _syntax(files: RuntimeFiles) -> Iterator[Finding]:
    for path, seen in files.malformed.items():
        fix = "correct the variable that goes into that line, such as containerd_extra_args or a value with a quote"
        yield problem(Status.FAIL, "malformed", f"{path}, as kubespray will write it, {seen}", fix=fix, subject=path)


def _containerd(files: RuntimeFiles) -> Iterator[Finding]:
    def refused(key: str, seen: str, fix: str) -> Finding:
        message = f"{files.containerd_file} will have {seen}; containerd then does not load its CRI plugin"
        return problem(Status.FAIL, "refused", message, fix=fix, subject=key)

    if at(files.cri, "registry", "config_path"):
        move = "move it from containerd_extra_args to containerd_registries_mirrors"
        for key in refused_beside_config_path(files.cri, first_series="pinned_images" not in files.cri):
            yield refused(key, f"{key} beside config_path", move)
    if default_runtime(files.cri) not in (*table_at(files.cri, "containerd", "runtimes"), "runc"):
        seen = f"the default runtime {default_runtime(files.cri)}, and no runtime of that name"
        yield refused("default_runtime_name", seen, "add it to containerd_additional_runtimes")
    if files.lacks_snapshotter:
        seen = f"the snapshotter {files.snapshotter}, and there is none of that name"
        yield refused(
            "snapshotter", seen, "set containerd_snapshotter to one such as overlayfs, or add it to proxy_plugins"
        )
    if files.ignored:
        message = f"containerd 2 ignores {some(files.ignored)} under {OLD_CRI_PLUGIN} in {files.containerd_file}"
        fix = "use the table names of containerd 2 in containerd_extra_args; for mirrors, containerd_registries_mirrors"
        yield problem(Status.WARN, "ignored", message, fix=fix, subject=OLD_CRI_PLUGIN)


def _overlay(host: System, status: Status) -> Iterator[Finding]:
    if host.modules[OVERLAY] not in (ModuleState.PRESENT, ModuleState.UNLISTED):
        needed_for = "the runtime to start a container" if status is Status.FAIL else "the usual storage of containers"
        yield lacking_module(status, OVERLAY, host.modules[OVERLAY], host, needed_for)


def _file_system(snapshotter: str, storage: Directory, volumes: Volumes) -> Iterator[Finding]:
    volume = volumes.get(snapshot_directory(storage, snapshotter)) or volumes[storage.path]
    status, kind, zfs = Status.FAIL, volume.kind, find_version(volume.zfs_version)
    if snapshotter in ("zfs", "btrfs"):
        is_fit = kind in (snapshotter, "")
    elif snapshotter == "overlayfs" and kind == "zfs":
        status, is_fit = Status.FAIL if zfs else Status.WARN, bool(zfs and zfs >= Version(2, 2))
        kind = f"ZFS {zfs or 'that may be older than 2.2'}"
    else:
        is_fit = snapshotter != "overlayfs" or not (kind in _NO_OVERLAY_ON or volume.lacks_file_types)
        kind += " without ftype=1" if volume.lacks_file_types else ""
    if not is_fit:
        message = f"{storage.path} is on {kind} ({volume.mount}), where the snapshotter {snapshotter} cannot work"
        fix = f"point {storage.variable} at ext4 or XFS with ftype=1, or choose another snapshotter, such as native"
        yield problem(status, "snapshotter", message, fix=fix, subject=storage.path)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The configuration that the container runtime will be started with."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ...module_utils._core.tables import Table, at, table_at
from ...module_utils._probes.artifacts.containerd_config import (
    OLD_CRI_PLUGIN,
    cri_settings,
    forces_local_pull,
    ignores_old_table,
    snapshotter_of,
)
from ...module_utils._probes.artifacts.toml import TomlError, parse_toml
from .rehearsal.values import HOLE

_SNAPSHOTTERS = ("overlayfs", "native", "btrfs", "zfs", "devmapper", "blockfile", "erofs", "aufs")
_OTHER_FILES = ("/etc/crio/*.conf", "/etc/crio/*.json", "/etc/containers/registries.conf*", "/etc/docker/daemon.json")


@dataclass(frozen=True)
class RuntimeFiles:
    read: tuple[str, ...] = ()
    malformed: Mapping[str, str] = field(default_factory=dict)
    """By path: what is wrong."""
    containerd_file: str = ""
    cri: Table = field(default_factory=dict, repr=False)
    """The settings of containerd's CRI plugin."""
    ignored: tuple[str, ...] = ()
    """The tables that are written for containerd 1, in a file whose version has none of that name."""
    lacks_snapshotter: bool = False
    """Whether containerd has none of the name that follows."""
    snapshotter: str = ""
    """As containerd calls it; empty if it is not known."""
    lacks_unpacker: bool = False
    """Whether the transfer service, if it is what pulls, has no way to unpack for that snapshotter."""


def runtime_files(files: Mapping[str, str], containerd_dir: str) -> RuntimeFiles:
    patterns = (f"{containerd_dir}/*.toml", f"{containerd_dir}/*.json", *_OTHER_FILES)
    documents, malformed = dict[str, Table](), dict[str, str]()
    for path, text in files.items():
        if any(fnmatchcase(path, pattern) for pattern in patterns) and HOLE not in text:
            try:
                documents[path] = table_at(json.loads(text)) if path.endswith(".json") else parse_toml(text)
            except json.JSONDecodeError as error:
                malformed[path] = f"is not valid JSON (line {error.lineno})"
            except TomlError as error:
                malformed[path] = f"is not valid TOML ({error})"
    main = str(PurePosixPath(containerd_dir, "config.toml"))
    if main not in documents:
        crio = documents.get("/etc/crio/crio.conf")
        is_overlay = crio is not None and at(crio, "crio", "storage_driver") in (None, "overlay", "overlay2")
        return RuntimeFiles(tuple(documents), malformed, snapshotter="overlayfs" * is_overlay)
    plugins, cri = table_at(documents[main], "plugins"), cri_settings([documents[main]])
    old = table_at(plugins, OLD_CRI_PLUGIN) if ignores_old_table([documents[main]]) else {}
    snapshotter = snapshotter_of(cri)
    ignored = tuple(name for name in ("cni", "containerd", "registry", "sandbox_image") if name in old)
    known = (*_SNAPSHOTTERS, *table_at(documents[main], "proxy_plugins"))
    is_lacking = snapshotter not in known and not documents[main].get("imports")
    unpackers = at(plugins, "io.containerd.transfer.v1.local", "unpack_config")
    served = [at(each, "snapshotter") for each in unpackers] if isinstance(unpackers, list) else ["overlayfs"]
    lacks_unpacker = not (
        snapshotter in served or is_lacking or forces_local_pull(cri) or documents[main].get("imports")
    )
    return RuntimeFiles(tuple(documents), malformed, main, cri, ignored, is_lacking, snapshotter, lacks_unpacker)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The settings of containerd's CRI plugin, in any version of its configuration."""

from __future__ import annotations

import glob
from functools import reduce
from pathlib import Path
from typing import Iterable, Sequence

from ..._core.tables import Table, at, strings_at, table_at
from ..._core.versions import Version
from .settings import read_toml

OLD_CRI_PLUGIN = "io.containerd.grpc.v1.cri"
_OLD_PLUGINS = ("cri", OLD_CRI_PLUGIN)
_NEW_PLUGINS = ("io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime")
_CRI_PLUGINS = (*_OLD_PLUGINS, *_NEW_PLUGINS)
_FOR_IMAGES = ("registry", "max_concurrent_downloads", "image_pull_with_sync_fs")
_INNER_FOR_IMAGES = ("snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers")
# The transfer service has none of these settings, so any other value makes containerd 2.1 pull by itself.
_FOR_TRANSFER = {
    "use_local_image_pull": False,
    "discard_unpacked_layers": False,
    "image_pull_with_sync_fs": False,
    "disable_snapshot_annotations": True,
    "max_concurrent_downloads": 3,
}


def read_documents(path: Path) -> list[Table]:
    """The file, and then those that it imports."""
    main = read_toml(path)
    # Path.glob takes no absolute pattern.
    imports = [sorted(glob.glob(str(path.parent / pattern))) for pattern in strings_at(main, "imports")]  # noqa: PTH207
    return [main, *(read_toml(Path(name)) for names in imports for name in names)]


def disables_cri(documents: Iterable[Table]) -> bool:
    """As the file in Docker's package of containerd does. An imported file adds to the list."""
    return any(name in _CRI_PLUGINS for document in documents for name in strings_at(document, "disabled_plugins"))


def cri_settings(documents: Sequence[Table], version: Version | None = None) -> Table:
    """As containerd `version` puts them together. Without one, as 2.0 to 2.2 do."""
    if version and version.major == 1:
        return next(reversed(_tables(documents, _OLD_PLUGINS)), {})
    if version and version >= Version(2, 3):
        return reduce(_merged, (cri_settings([each]) for each in documents), {})
    new: Table = reduce(_merged, _tables(documents, _NEW_PLUGINS), {})
    old: Table = {} if ignores_old_table(documents) else reduce(_merged, _tables(documents, _OLD_PLUGINS), {})
    return _migrated(old, new)


def _migrated(old: Table, new: Table) -> Table:
    """The old table wins for images, and the new one for runtimes. A setting is taken whole from one of them."""
    inner = table_at(old, "containerd")
    moved = {key: old[key] for key in _FOR_IMAGES if key in old}
    if "runtimes" in inner:  # else containerd's migration ends early
        moved.update((key, inner[key]) for key in _INNER_FOR_IMAGES if key in inner)
    kept = {key: value for key, value in inner.items() if key not in _INNER_FOR_IMAGES}
    return {**_merged(old, new), **moved, "containerd": {**kept, **table_at(new, "containerd")}}


def _tables(documents: Sequence[Table], plugins: Sequence[str]) -> list[Table]:
    return list(filter(None, (table_at(each, "plugins", plugin) for each in documents for plugin in plugins)))


def ignores_old_table(documents: Sequence[Table]) -> bool:
    """From version 3 of the configuration. The last file that states a version decides."""
    version = next((each["version"] for each in reversed(documents) if "version" in each), None)
    return isinstance(version, int) and version >= 3


def refused_beside_config_path(settings: Table, *, first_series: bool) -> list[str]:
    """The settings of which containerd wants none if it has a `config_path`. It then does not load its CRI plugin."""
    has_tls = any(at(each, "tls") is not None for each in table_at(settings, "registry", "configs").values())
    found = {"registry.mirrors": at(settings, "registry", "mirrors"), "registry.configs.tls": has_tls and first_series}
    return [key for key, is_set in found.items() if is_set]


def _merged(below: Table, above: Table) -> Table:
    tables = {key: _merged(table_at(below, key), value) for key, value in above.items() if isinstance(value, dict)}
    return {**below, **above, **tables}


def forces_local_pull(settings: Table) -> bool:
    is_inline = any(table_at(settings, "registry", key) for key in ("mirrors", "configs", "auths"))
    return is_inline or any(settings.get(key, usual) != usual for key, usual in _FOR_TRANSFER.items())


def default_runtime(settings: Table) -> str:
    return str(table_at(settings, "containerd").get("default_runtime_name", "runc"))


def snapshotter_of(settings: Table) -> str:
    return str(settings.get("snapshotter") or at(settings, "containerd", "snapshotter") or "overlayfs")


def cgroup_driver(settings: Table) -> str:
    """That of the default runtime. Empty if no runtime states one."""
    runtimes = table_at(settings, "containerd", "runtimes")
    stated = {name: at(runtimes, name, "options", "SystemdCgroup") for name in runtimes}
    if all(value is None for value in stated.values()):
        return ""
    return "systemd" if stated.get(default_runtime(settings)) is True else "cgroupfs"

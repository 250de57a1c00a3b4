# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Finds the user's kubespray."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import chain
from pathlib import Path

import yaml

from ....module_utils._core.errors import InputError
from ....module_utils._core.versions import Version, find_version
from .features import Features
from .source import Source

OPTION = "scaleguard_kubespray_dir"
ROLES_PATH = "roles_path"

_OLDEST = Version(2, 24)
# Where both exist, the second is a shim without defaults.
_DEFAULTS_ROLES = ("kubespray_defaults", "kubespray-defaults")
_ROLES_WITH_SETTINGS = (
    "container-engine/containerd",
    "container-engine/cri-o",
    "container-engine/docker",
    "kubernetes/kubeadm",
    "kubernetes/kubeadm_common",
    "kubernetes/node",
    "kubernetes/preinstall",
    "network_facts",
    "network_plugin/calico_defaults",
    "system_packages",
)


class TooOldError(InputError):
    """The kubespray that was found has no download table where the plan looks for it."""

    fix = "upgrade the cluster with a newer kubespray first, or add the host without this check"


@dataclass(frozen=True)
class Kubespray:
    path: Path
    version: str
    """As the release calls itself, or empty. A development branch already carries the next release's number."""
    source: str

    @cached_property
    def defaults_role(self) -> Path:
        return next(_defaults_roles(self.path))

    @property
    def roles(self) -> tuple[Path, ...]:
        """The roles whose variables the plan reads, the one that wins last."""
        return (*(self.path / "roles" / role for role in _ROLES_WITH_SETTINGS), self.defaults_role)

    @cached_property
    def files(self) -> Source:
        return Source(self.path)

    @cached_property
    def features(self) -> Features:
        return Features(self.files)


def find_kubespray(given: str, roles_path: Sequence[Path] = ()) -> Kubespray | None:
    """The directory that was `given`, else the one whose roles Ansible finds, the working directory, the collection."""
    if given:
        path = Path(os.path.expanduser(given)).resolve()  # noqa: PTH111 - Path raises for an unknown user
        if not _is_kubespray(path):
            state = "has no roles/kubespray_defaults/defaults (or roles/kubespray-defaults/defaults)"
            raise InputError(
                f"{OPTION} is '{given}', but {path} {state if path.is_dir() else 'is not a directory'}; "
                "expected the top of a kubespray checkout"
            )
        return _open(path, OPTION)
    # A role may be a link into the checkout.
    tops = (
        (each / name).resolve().parents[1]
        for each in roles_path
        for name in _DEFAULTS_ROLES
        if _has_defaults(each / name)
    )
    if found := next(filter(_is_kubespray, (*tops, Path.cwd())), None):
        return _open(found, "working directory" if found == Path.cwd() else ROLES_PATH)
    try:
        collection = import_module("ansible_collections.kubernetes_sigs.kubespray")
    except ImportError:
        return None
    path = Path(next(iter(collection.__path__)))
    if not _is_kubespray(path):
        raise InputError(f"the collection kubernetes_sigs.kubespray in {path} has no roles/kubespray_defaults/defaults")
    return _open(path, "collection")


def checkouts_near(places: Iterable[Path]) -> list[Path]:
    """Those that hold one of `places`, or lie in it, or beside it. None is known to be the one that will run."""
    patterns = ("../kubespray*", "*", "*/kubespray*")
    nearby = (path for place in places for path in (*place.parents, *chain.from_iterable(map(place.glob, patterns))))
    return list(dict.fromkeys(path.resolve() for path in nearby if _is_kubespray(path)))


def _defaults_roles(path: Path) -> Iterator[Path]:
    return filter(_has_defaults, (path / "roles" / name for name in _DEFAULTS_ROLES))


def _has_defaults(role: Path) -> bool:
    return os.path.isdir(role / "defaults")  # noqa: PTH112 - Path raises where a directory may not be read


def _is_kubespray(path: Path) -> bool:
    return any(_defaults_roles(path))


def _open(path: Path, source: str) -> Kubespray:
    kubespray = Kubespray(path, _version(path), source)
    table = kubespray.defaults_role / "defaults/main/download.yml"
    if not table.is_file():
        version = find_version(kubespray.version)
        age = f"is release {kubespray.version}" if version and version < _OLDEST else "is too old or incomplete"
        raise TooOldError(
            f"the kubespray in {path} ({source}) {age}: it has no {table.relative_to(path)}; "
            f"expected release {_OLDEST.major}.{_OLDEST.minor} or later"
        )
    return kubespray


def _version(path: Path) -> str:
    manifest, galaxy = path / "MANIFEST.json", path / "galaxy.yml"
    try:
        if manifest.is_file():
            return str(json.loads(manifest.read_bytes())["collection_info"]["version"])
        # Kubespray's container image has neither file.
        return str(yaml.safe_load(galaxy.read_bytes())["version"]) if galaxy.is_file() else ""
    except (OSError, ValueError, LookupError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"the kubespray in {path} has a MANIFEST.json or galaxy.yml without a version") from error

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the controller's download cache."""

from __future__ import annotations

import hashlib
import json
import re
import tarfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from ....module_utils._probes.artifacts.model import File, Image

_BLOCK = 1 << 20


class State(Enum):
    MISSING = "missing"
    UNREADABLE = "unreadable"
    PRESENT = "present"
    TO_BE_FETCHED = "to_be_fetched"
    """The run itself puts it there before it is needed."""


@dataclass(frozen=True)
class Cached:
    """One file or image archive that a host will be sent."""

    name: str
    path: str
    state: State
    wanted: str = ""
    """A file's checksum, or an image's architecture."""
    found: str = ""
    """Likewise; empty where an archive does not tell."""
    is_image: bool = False


@dataclass(frozen=True)
class Cache:
    directory: str
    run_once: bool
    localhost: bool
    forced: bool
    pull_command: str = ""
    """Kubespray's command on the controller, if images will be pulled there."""
    items: Sequence[Cached] = ()

    @property
    def used(self) -> bool:
        return self.run_once or self.forced


class CacheReader:
    """Reads each file once, however many hosts will be sent it."""

    def __init__(self) -> None:
        self._seen: dict[tuple[Path, str], tuple[State, str]] = {}

    def file(self, directory: str, file: File) -> Cached:
        path = file_path(directory, file)
        state, found = self._read(Path(path), file.checksum.partition(":")[0] or "nothing")
        return Cached(file.name, path, state, file.checksum, found)

    def image(self, directory: str, image: Image, architecture: str) -> Cached:
        path = f"{directory}/images/{re.sub('[/:]', '_', image.reference)}.tar"
        state, found = self._read(Path(path), "architecture")
        return Cached(image.name, path, state, architecture, found, is_image=True)

    def _read(self, path: Path, what: str) -> tuple[State, str]:
        if (path, what) not in self._seen:
            try:
                self._seen[path, what] = State.PRESENT, _inspect(path.expanduser(), what)
            except (FileNotFoundError, NotADirectoryError):
                self._seen[path, what] = State.MISSING, ""
            except (OSError, EOFError, tarfile.TarError, zlib.error):
                self._seen[path, what] = State.UNREADABLE, ""
        return self._seen[path, what]


def file_path(directory: str, file: File) -> str:
    return f"{directory}/{Path(file.dest).name}"


def _inspect(path: Path, what: str) -> str:
    if what == "architecture":
        return _architecture(path)
    with path.open("rb") as stream:
        if what == "nothing":
            return ""
        digest = hashlib.new(what)
        while block := stream.read(_BLOCK):
            digest.update(block)
    return f"{what}:{digest.hexdigest()}"


def _architecture(path: Path) -> str:
    """docker, nerdctl, ctr and skopeo all write Docker's manifest.json, which names the image's configuration."""
    with tarfile.open(path) as archive:
        try:
            configuration = json.loads(_member(archive, "manifest.json"))[0]["Config"]
            return str(json.loads(_member(archive, configuration))["architecture"])
        except (LookupError, TypeError, ValueError):
            return ""


def _member(archive: tarfile.TarFile, name: str) -> bytes:
    stream = archive.extractfile(name)
    return stream.read(_BLOCK) if stream else b""

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which login the program that pulls an image has for which server."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Mapping

from ..._http.failures import FetchError
from ..._http.model import Login
from .model import Engine, Image, Puller, Runtime
from .reference import DOCKER_HUB, HUB_NAMES, Reference, covered
from .settings import read_logins

# The kubelet takes the first that it can use. Its unit has no User, so it has no home but /.
_KUBELET_LOGINS = (Path("/var/lib/kubelet/config.json"), Path("/.docker/config.json"))


@dataclass(frozen=True)
class Logins:
    known: Mapping[str, Login] = field(default_factory=dict)
    is_exact: bool = False
    """Whether a key counts only if it is the server's `host[:port]`, as for containerd's daemon."""
    kubelets: Login | None = None
    """containerd gives it to every server, and the other runtimes only to `registry`."""
    registry: str = ""

    def for_source(self, server: str, repository: str) -> Login | None:
        is_own = server == self.registry or {server, self.registry} <= {*HUB_NAMES}
        return self.kubelets if self.kubelets and (self.is_exact or is_own) else self.configured(server, repository)

    def configured(self, server: str, repository: str) -> Login | None:
        key = server if self.is_exact else best_key(self.known, server, repository)
        return self.known.get(key)


def best_key(known: Mapping[str, Login], server: str, repository: str) -> str:
    """By Docker's rules: the longest that the repository's name starts with. Empty if there is none."""
    servers = HUB_NAMES if server in HUB_NAMES else (server,)
    return max((key for key in known for each in servers if covered(f"{each}/{repository}", key)), key=len, default="")


def logins_to_try(image: Image, reference: Reference, runtime: Runtime) -> list[Logins]:
    """A pull is tried with each in turn."""
    if image.puller is Puller.CTR:
        return [Logins()]
    reads_home = image.puller is Puller.CLIENT or runtime.engine is Engine.DOCKER
    users = read_logins(Path("~/.docker/config.json").expanduser()) if reads_home else {}
    if image.puller is Puller.CLIENT:
        return [Logins(users)]
    known, is_exact = {**runtime.logins, **users}, runtime.engine is Engine.CONTAINERD
    offered = _of_kubelet(reference) if image.by_kubelet else []
    return [Logins(known, is_exact, login, reference.registry) for login in offered] or [Logins(known, is_exact)]


def _of_kubelet(reference: Reference) -> list[Login]:
    """It chooses by the image's name, the most specific first."""
    known = _kubelets_file()
    keys = [key for key in sorted(known, reverse=True) if _matches(key, reference.name)]
    if not keys and reference.registry == DOCKER_HUB:
        keys = [key for key in known if key == "index.docker.io"]
    return [known[key] for key in keys]


def _kubelets_file() -> dict[str, Login]:
    for path in _KUBELET_LOGINS:
        with suppress(FetchError, OSError):
            if path.exists():
                return read_logins(path)
    return {}


def _matches(pattern: str, name: str) -> bool:
    """A `*` stands for a part of one label of the host's name."""
    (wanted, _slash, start), (server, _slash, path) = pattern.partition("/"), name.partition("/")
    (wanted, _colon, wanted_port), (host, _colon, port) = wanted.partition(":"), server.partition(":")
    labels, patterns = host.split("."), wanted.split(".")
    same_host = len(labels) == len(patterns) and all(map(fnmatchcase, labels, patterns))
    return same_host and port == wanted_port and path.startswith(start)

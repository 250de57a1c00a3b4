# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Image references, by the grammar that containerd, CRI-O and Docker share (github.com/distribution/reference)."""

from __future__ import annotations

import re
from dataclasses import dataclass

DOCKER_HUB = "docker.io"
HUB_SERVER = "registry-1.docker.io"
HUB_NAMES = (DOCKER_HUB, "index.docker.io", HUB_SERVER)

_LABEL = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_REGISTRY = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?")
_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REST = re.compile(
    rf"(?P<repository>{_COMPONENT}(?:/{_COMPONENT})*)"
    r"(?::(?P<tag>[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127}))?"
    r"(?:@(?P<digest>sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}))?"
)
_LONGEST_REPOSITORY = 255


@dataclass(frozen=True)
class Reference:
    registry: str
    repository: str
    tag: str = ""
    digest: str = ""

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    @property
    def version(self) -> str:
        """What a registry is asked for. Beside a digest, a tag is only a remark."""
        return self.digest or self.tag

    @property
    def pinned(self) -> str:
        """The name under which a runtime keeps the image."""
        return f"{self.name}@{self.digest}" if self.digest else f"{self.name}:{self.tag}"


def names_registry(text: str) -> bool:
    """Whether the reference starts with a registry: `nginx` and `calico/node` do not."""
    first, slash, _rest = text.partition("/")
    return bool(slash) and ("." in first or ":" in first or first == "localhost" or first != first.lower())


def parse_reference(text: str) -> Reference | None:
    """The reference in full (`nginx` is `docker.io/library/nginx:latest`), or None if a runtime would reject it."""
    registry, rest = text.split("/", 1) if names_registry(text) else (DOCKER_HUB, text)
    parts = _REST.fullmatch(rest)
    if not parts or not _REGISTRY.fullmatch(registry) or len(parts["repository"]) > _LONGEST_REPOSITORY:
        return None
    registry = DOCKER_HUB if registry == "index.docker.io" else registry
    repository = parts["repository"]
    if registry == DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    digest = parts["digest"] or ""
    return Reference(registry, repository, parts["tag"] or ("" if digest else "latest"), digest)


def covered(name: str, prefix: str) -> str:
    """The start of `name` that `prefix` stands for, if any."""
    server = name.partition("/")[0]
    if prefix.startswith("*."):
        return server if server.endswith(prefix[1:]) else ""
    return prefix if f"{name}/".startswith(f"{prefix}/") else ""

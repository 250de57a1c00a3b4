# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's files, read below a root that a test can replace."""

from __future__ import annotations

import errno
import re
from dataclasses import dataclass
from pathlib import Path

LARGEST_TEXT = 64 << 20

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----")


@dataclass(frozen=True)
class Tree:
    """A file that is absent reads as empty. Any other error is raised, so that it cannot pass for an absence."""

    root: Path = Path("/")

    def path(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def has(self, name: str) -> bool:
        try:
            self.path(name).stat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def text(self, name: str) -> str:
        try:
            return bounded_text(self.path(name))
        except (FileNotFoundError, NotADirectoryError, ProcessLookupError):
            return ""

    def find(self, *patterns: str) -> list[str]:
        """The host's own names of what matches, sorted within each pattern."""
        found = (path for pattern in patterns for path in sorted(self.root.glob(pattern.lstrip("/"))))
        return [f"/{path.relative_to(self.root)}" for path in found]

    def program(self, pid: object) -> str:
        return self.text(f"/proc/{pid}/comm").strip()

    def pids(self) -> list[str]:
        return [entry.name for entry in self.path("/proc").iterdir() if entry.name.isdigit()]


def bounded_text(path: Path, encoding: str = "utf-8", errors: str = "replace") -> str:
    """Reads piece by piece, as a device may have no end and /proc/sys refuses a large read."""
    pieces, size = [], 0
    with path.open(encoding=encoding, errors=errors) as file:
        for piece in iter(lambda: file.read(1 << 16), ""):
            pieces.append(piece)
            size += len(piece)
            if size > LARGEST_TEXT:
                raise OSError(errno.EFBIG, f"larger than {LARGEST_TEXT >> 20} MiB", str(path))
    return "".join(pieces)


def certificates_in(pem: str) -> str:
    """Only the certificates: the kubelet keeps its key in the same file."""
    return "\n".join(_CERTIFICATE.findall(pem))

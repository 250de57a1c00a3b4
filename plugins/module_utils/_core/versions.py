# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Version numbers of Kubernetes and of the programs around it."""

from __future__ import annotations

import re
from typing import NamedTuple

_VERSION = re.compile(r"(?<![\d.])(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?")


class Version(NamedTuple):
    major: int
    minor: int
    patch: int = 0

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    @property
    def series(self) -> Version:
        return Version(self.major, self.minor)

    def meets(self, pin: str) -> bool:
        """A pin such as Docker's `28.3` leaves the patch to the package manager, and `latest` all of it."""
        return find_version(pin) in (None, self if pin.count(".") > 1 else self.series)


def find_version(text: str) -> Version | None:
    """The first version in `text`, such as `v1.34.3-eks-1`, `containerd://2.2.3` or a program's `--version`."""
    found = _VERSION.search(text)
    return Version(*(int(part or 0) for part in found.groups())) if found else None

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which of an image's builds a host takes (github.com/containerd/platforms)."""

from __future__ import annotations

import platform
import re

from ..._core.tables import Table

_WORD = re.compile(r"[a-z0-9.]{1,16}")
_BASE_VARIANTS = {"amd64": ("v1",), "arm64": ("v8", "v8.0")}


def image_architecture(machine: str) -> str:
    """The name that images have for what `uname -m` calls `machine`."""
    if machine.startswith("armv"):
        return "arm"
    return {"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i686": "386"}.get(machine, machine)


def platforms_for(architecture: str) -> list[str]:
    """Those that such a host runs, the best first."""
    own = re.match(r"armv(\d)", platform.machine())
    newest = 8 if architecture == "arm64" else int(own[1]) if own else 7
    arms = [f"linux/arm/v{number}" for number in range(newest, 4, -1)]
    others = {"amd64": ["linux/386"], "arm64": arms}.get(architecture, [])
    return arms if architecture == "arm" else [f"linux/{architecture}", *others]


def platform_of(table: Table) -> str:
    """Such as `linux/amd64` or `linux/arm/v7`, from an entry of an index."""
    system, variant = str(table.get("os") or "linux").lower(), str(table.get("variant") or "").lower()
    architecture = image_architecture(str(table.get("architecture")).lower())
    variant = f"v{variant}" if variant[:1].isdigit() else variant or ("v7" if architecture == "arm" else "")
    parts = (system, architecture, *([] if variant in ("", *_BASE_VARIANTS.get(architecture, ())) else [variant]))
    return "/".join(part if _WORD.fullmatch(part) else "unknown" for part in parts)

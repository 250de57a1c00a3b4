"""Programs from conda-forge, installed with nothing but Python."""

from __future__ import annotations

import asyncio
import hashlib
from pathlib import Path

import rattler

from tests.lab.state import cached, state_dir


def environment(*specs: str) -> Path:
    """A prefix that holds `specs` (such as "etcd=3.6"), with their programs in bin/."""
    digest = hashlib.sha256("\n".join(sorted(specs)).encode()).hexdigest()[:12]
    return cached(f"conda-{digest}", lambda prefix: asyncio.run(_install(specs, prefix)))


def python(version: str) -> Path:
    """An interpreter of a version such as "3.8", with nothing installed but pip."""
    return environment(f"python={version}") / "bin/python"


async def _install(specs: tuple[str, ...], prefix: Path) -> None:
    downloads = state_dir() / "conda"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)

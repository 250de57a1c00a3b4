"""Where the test beds keep what they download and build: outside the checkout, so that it outlives a clone."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
STAND_IN = CHECKOUT / "tests/fixtures/kubespray"
"""A small checkout of our own making, shaped like kubespray."""


def state_dir() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(os.environ.get("SCALEGUARD_STATE") or cache / "scaleguard").resolve()
    path.mkdir(parents=True, exist_ok=True)
    return path


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """The directory `name` in the cache, which `build` creates unless an earlier call saw it to its end."""
    path = state_dir() / "cache" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    done = path.with_name(path.name + ".done")
    with path.with_name(path.name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and path.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            build(path)
            done.touch()
    return path

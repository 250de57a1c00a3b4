# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The memory and the processor time that a program and its forks use together."""

from __future__ import annotations

import os
import re
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_INTERVAL = 0.05


def with_processor_time(work: Callable[[], float]) -> tuple[float, float]:
    """The seconds that `work` returns, and the processor time of the programs that it ran."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall, after = work(), resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_memory(program: str, work: Callable[[], object]) -> int:
    """In bytes, the largest sum of PSS, which counts a shared page once, among our descendants that run `program`."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            peak = max(peak, sum(_sizes(program, os.getpid())))
            time.sleep(_INTERVAL)
        running.result()
    return peak


def _sizes(program: str, pid: int) -> Iterator[int]:
    process = Path(f"/proc/{pid}")
    with suppress(FileNotFoundError, ProcessLookupError):
        if f"/{program}\0" in (process / "cmdline").read_text():
            found = re.search(r"^Pss: +(\d+) kB", (process / "smaps_rollup").read_text(), re.MULTILINE)
            yield int(found[1]) * 1024 if found else 0
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                yield from _sizes(program, int(child))

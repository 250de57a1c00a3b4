# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A line now and then, so that long work does not look like a hang."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ...module_utils._core.durations import spoken
from ...module_utils._core.wording import printable, some
from .controller import say

_FIRST = 5.0
_BETWEEN = 17.0
"""A little more than post_scale leaves between the lines of its own."""


class Progress:
    def __init__(self, stage: str) -> None:
        self._stage, self._started = stage, time.monotonic()
        self._due = self._started + _FIRST
        self.doing = ""
        """What the stage is at, where the hosts that it waits for would not tell."""

    def tell(self, line: str) -> None:
        self._due = time.monotonic() + _BETWEEN
        say(printable(f"{self._stage}: {line}"))

    def tick(self, awaited: Sequence[str]) -> None:
        if (now := time.monotonic()) >= self._due:
            names = some(tuple(dict.fromkeys(filter(None, awaited))), 3)
            doing = self.doing or (f"waiting for {names}" if names else "still checking")
            self.tell(f"{spoken(now - self._started)}: {doing}")

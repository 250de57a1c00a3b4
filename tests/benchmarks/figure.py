# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""One row of the results: samples of our work, each paired with a sample of what it is measured against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

HEADING = "| work | median | against | median | ratio | target |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    work: str
    ours: Sequence[float]
    against: str = ""
    theirs: Sequence[float] = ()
    at_most: float | None = None
    """The target: for the ratio, or for our own median where there is nothing to compare with."""
    unit: str = "s"

    @property
    def ratio(self) -> float:
        """The median of the pairs' ratios, so that a slow spell of the machine hits both sides."""
        return median(ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True))

    def __str__(self) -> str:
        compared = (self.against, self._shown(self.theirs), f"{self.ratio:.3g}") if self.theirs else ("", "", "")
        return "| " + " | ".join((self.work, self._shown(self.ours), *compared, self._target())) + " |"

    def _shown(self, samples: Sequence[float]) -> str:
        middle = median(samples)
        return f"{middle:.{0 if self.unit != 's' else 2 if middle < 1 else 1}f} {self.unit}".strip()

    def _target(self) -> str:
        if self.at_most is None:
            return ""
        value, unit = (self.ratio, "") if self.theirs else (median(self.ours), f" {self.unit}")
        return f"{self.at_most:g}{unit}: {'met' if value <= self.at_most else '**missed**'}"

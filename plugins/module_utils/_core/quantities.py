# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Kubernetes' resource quantities, such as `500m` and `2Gi`."""

from __future__ import annotations

import re

_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE])?)")
_FACTORS = {
    **{suffix: 1000.0**power for power, suffix in enumerate(("n", "u", "m", "", "k", "M", "G", "T", "P", "E"), -3)},
    **{f"{suffix}i": 1024.0**power for power, suffix in enumerate("KMGTPE", 1)},
}


def quantity(text: str) -> float | None:
    """None if Kubernetes would refuse it."""
    found = _QUANTITY.fullmatch(text)
    return float(found[1]) * 10.0 ** int(found[2] or 0) * _FACTORS[found[3] or ""] if found else None


def threshold(text: str, total: float) -> float | None:
    """An eviction threshold, which may be a share of `total`. 100% switches its signal off."""
    if not text.endswith("%"):
        return quantity(text)
    share = quantity(text[:-1])
    return None if share is None or not 0 <= share <= 100 else total * (share % 100) / 100

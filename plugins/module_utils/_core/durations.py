# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Durations, as people type and read them."""

from __future__ import annotations

import re

from .errors import InputError

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_PART = re.compile(rf"({_NUMBER}) ?(ms|s|m|h|d) ?")


def parse_duration(value: object, name: str) -> float:
    """Seconds, from `90`, `90s`, `5m` or `1h30m`. `name` is the option, for the error."""
    text = str(value).strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if not text or _PART.sub("", text):
        raise InputError(f"{name} is '{value}'; expected a duration such as 90, 90s, 5m or 1h30m")
    return sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))


def parse_timeout(value: object, name: str) -> float:
    seconds = parse_duration(value, name)
    if not seconds:
        raise InputError(f"{name} is '{value}'; expected more than 0, as every wait has a deadline")
    return seconds


def spoken(seconds: float) -> str:
    """A duration in its largest fitting unit: `45 s`, `4 min`, `23 h`, `3 days`."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {unit}"
    return f"{round(seconds, 1 if seconds < 1 else None):g} s"

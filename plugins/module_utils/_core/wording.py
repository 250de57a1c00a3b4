# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Lists and foreign text, made fit for a line that a person reads."""

from __future__ import annotations

from typing import Sequence


def some(names: Sequence[str], most: int = 5) -> str:
    """`a, b, c`, or `a, b, c, d, e and 95 more`."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """One line, in which what could steer a terminal or break XML is spelt out, as `\\x1b`."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)

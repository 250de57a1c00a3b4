# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Errors of the user's, whose words are ours, and defects, whose words are never shown."""

from __future__ import annotations

import traceback
from pathlib import PurePath


class InputError(Exception):
    """Something that the user gave cannot be used. The message names it and says what would do."""

    fix = "correct it, and run again"


def located(error: BaseException) -> str:
    """An unexpected error as `KeyError at file.py:12`. Its text is left out, as it may quote a secret."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "/scaleguard/kube/" in frame.filename] or frames
    return type(error).__name__ + "".join(f" at {PurePath(each.filename).name}:{each.lineno}" for each in ours[-1:])

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether Ansible can ask the user a question."""

from __future__ import annotations

import os
from functools import cache


@cache
def can_prompt() -> bool:
    """A task's process has no standard input, so it must inherit this answer from Ansible's main process."""
    try:
        return os.isatty(0) and os.getpgrp() == os.tcgetpgrp(0)
    except OSError:
        return False

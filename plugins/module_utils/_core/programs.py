# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Finding and running the programs of a host."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import suppress

# sudo's secure_path leaves the first two out on several distributions. The second is kubespray's bin_dir on Flatcar.
_DIRECTORIES = ("/usr/local/bin", "/opt/bin", "/usr/bin", "/usr/sbin")


def find_program(name: str, first: str = "") -> str | None:
    """`first` is a directory to look in before the usual ones."""
    return shutil.which(name, path=os.pathsep.join(filter(None, (first, *os.get_exec_path(), *_DIRECTORIES))))


def output_of(program: str, *arguments: str, timeout: float, check: bool) -> str:
    """In English. Raises OSError or SubprocessError."""
    return subprocess.run(
        [find_program(program) or program, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, "LC_ALL": "C"},
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        check=check,
    ).stdout


def output_or_nothing(program: str, *arguments: str, timeout: float) -> str:
    """Empty if the program is missing, fails or takes too long."""
    with suppress(OSError, subprocess.SubprocessError):
        return output_of(program, *arguments, timeout=timeout, check=True)
    return ""

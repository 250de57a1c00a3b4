# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The container runtime with which the controller pulls images under `download_localhost`."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache

from ....module_utils._core.programs import output_of
from ..._engine.inputs import MissingError, provides
from ..._plan.kubespray.cache import Cache
from ..run import Run


@dataclass(frozen=True)
class ControllerRuntime:
    program: str
    is_installed: bool
    is_usable: bool = False
    """Whether this user can work with it, or become root without a prompt."""


@provides
def controller_runtime(run: Run, downloads: Cache | None) -> ControllerRuntime:
    if not (downloads and downloads.pull_command):
        raise MissingError
    return _try(downloads.pull_command.split()[0], run.settings().probe_timeout)


@cache
def _try(program: str, timeout: float) -> ControllerRuntime:
    def succeeds(*command: str) -> bool:
        try:
            output_of(*command, timeout=timeout / 2, check=True)
        except (OSError, subprocess.SubprocessError):
            return False
        return True

    if not shutil.which(program):
        return ControllerRuntime(program, is_installed=False)
    is_usable = succeeds(program, "images") or (os.geteuid() != 0 and succeeds("sudo", "-n", "true"))
    return ControllerRuntime(program, is_installed=True, is_usable=is_usable)

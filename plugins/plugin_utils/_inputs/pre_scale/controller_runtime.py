# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The container runtime with which the controller pulls images under `download_localhost`."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath

from ....module_utils._core.programs import output_of
from ..._engine.inputs import MissingError, provides
from ..._plan.kubespray.cache import Cache
from ..run import Run

_LISTS_IMAGES = ("docker", "nerdctl", "crictl", "podman")


@dataclass(frozen=True)
class ControllerRuntime:
    program: str
    is_installed: bool
    is_usable: bool = False
    """Whether it answers this user, or root through sudo without a prompt."""
    refuses_root: bool = False
    """Then no way to become root helps."""


@provides
def controller_runtime(run: Run, downloads: Cache | None) -> ControllerRuntime:
    if not (downloads and downloads.pull_command):
        raise MissingError
    return _try(downloads.pull_command.split()[0], run.settings().probe_timeout)


@cache
def _try(program: str, timeout: float) -> ControllerRuntime:
    def succeeds(*command: str) -> bool | None:
        """None if it gave no answer."""
        try:
            output_of(*command, timeout=timeout / 3, check=True)
        except subprocess.CalledProcessError:
            return False
        except (OSError, subprocess.SubprocessError):
            return None
        return True

    if not shutil.which(program):
        return ControllerRuntime(program, is_installed=False)
    answers = succeeds(program, "images")
    if not answers and os.geteuid() != 0:
        answers = succeeds("sudo", "-n", program, "images") if succeeds("sudo", "-n", "true") else None
    refuses_root = answers is False and PurePath(program).name in _LISTS_IMAGES
    return ControllerRuntime(program, is_installed=True, is_usable=bool(answers), refuses_root=refuses_root)

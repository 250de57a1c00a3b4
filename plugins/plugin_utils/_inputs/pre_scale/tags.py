# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The parts of scale.yml that `--tags` and `--skip-tags` leave out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..._ansible.controller import tag_options
from ..._engine.inputs import MissingError, provides
from ..._plan.rehearsal.model import HostRehearsal, Rehearsal
from ..._plan.rehearsal.record import installs_system_packages
from .rehearsal import validates

_COMMANDS = ("command", "shell")


@dataclass(frozen=True)
class LeftOut:
    options: str
    """As they were typed."""
    packages: bool = False
    files: bool = False
    assertions: bool = False
    images: bool = False
    """Neither kubespray pulls any, nor the kubelet, as the host does not join."""


@provides
def left_out(whole: Callable[[], Rehearsal], own: Callable[[], HostRehearsal]) -> LeftOut:
    """A part is left out if none of its tasks can run. Where the walk has gaps, nothing is taken to be."""
    if not tag_options() or whole().stopped or own().not_followed:
        raise MissingError
    may_run = [place for place, runs in own().trace if runs]

    def has(role: str) -> bool:
        """A fork may do its work in a way that is not known here."""
        return any(f"roles/{role}/" in place.file for place, _runs in own().trace)

    def runs_no_command(role: str) -> bool:
        return has(role) and not any(f"roles/{role}/" in each.file for each in may_run if each.module in _COMMANDS)

    return LeftOut(
        tag_options(),
        packages=not any(map(installs_system_packages, may_run)),
        files=has("download") and not any(each.module == "get_url" for each in may_run),
        assertions=not any(validates(each) and "preinstall" in each.file for each in may_run),
        images=runs_no_command("download") and runs_no_command("kubernetes/kubeadm"),
    )

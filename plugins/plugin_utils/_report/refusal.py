# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Ends a run before its first play, with a report."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from ansible.errors import AnsibleError, AnsibleLookupError
from ansible.parsing.dataloader import DataLoader

from ...module_utils._core.errors import InputError
from .._ansible.controller import variables_of_all
from .._ansible.variables import Variables
from .._engine.faults import bad_input
from .handover import after_gate
from .metrics import write_refusal
from .reporter import Reporter, report_directory
from .whole_run import WholeRun


def refuse(stage: str, cause: str, message: str, fix: str, loader: DataLoader, given: Mapping[str, Any]) -> NoReturn:
    """No host's variables are known yet, so only `group_vars/all` and those `given` can name the reports' directory."""
    with suppress(AnsibleError):
        given = {**variables_of_all(loader), **given}
    with suppress(InputError):
        setting = Variables(loader, given).attempt
        directory = setting("scaleguard_report_dir")
        finding = bad_input(message, fix=fix, cause=cause)
        report = Reporter("pre_scale" if stage == "scale" else stage).refuse(finding, directory)
        if stage == "pre_scale":
            write_refusal(report, setting)
        elif stage == "scale":
            after_gate(WholeRun(report, report_directory(directory)))
    raise AnsibleLookupError(f"{message}; {fix}")

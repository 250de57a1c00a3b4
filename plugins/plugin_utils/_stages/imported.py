# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The playbook of kubespray's that stands between a gate and the checks after it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._core.errors import InputError
from .._ansible.controller import option, roles_path
from .._plan.kubespray.checkout import find_kubespray
from .._plan.kubespray.entry import playbook_to_import

_NOTHING = str(Path(__file__).parents[3] / "playbooks/internal/nothing.yml")


def imported_playbook(name: str, stage: str, directory: object, loader: Any, variables: Mapping[str, Any]) -> str:
    """`directory` is the value of scaleguard_kubespray_dir. The gate `stage` reports a refusal."""
    try:
        kubespray = find_kubespray(str(directory or "").strip(), roles_path())
        # Without kubespray the first play refuses. It sees the inventory, and so can say what is amiss.
        playbook = playbook_to_import(kubespray, name, roles_path()) if kubespray else _NOTHING
    except InputError as error:
        from .refusal import refuse  # noqa: PLC0415 - compiling it would slow every run

        refuse(stage, "bad_input", str(error), "correct it, and run again", loader, variables)
    return _NOTHING if option("check") else playbook

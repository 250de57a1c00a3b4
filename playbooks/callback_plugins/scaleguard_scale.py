# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: scaleguard_scale
type: aggregate
short_description: End the playbook scale with its verdict (private)
description:
  - After a failure in kubespray no task runs, and only a callback learns which task it was.
  - Ansible loads it by itself, as it lies beside the playbook.
"""

import atexit
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "scaleguard_scale"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._failures: dict[str, str] = {}
        self._is_in_kubespray = False
        Path(constants.DEFAULT_LOCAL_TMP, "scaleguard-callback").touch()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:  # noqa: ARG002
        if task.action == "scaleguard.kube.stage":
            self._is_in_kubespray = task.args["name"] == "scale"
            if self._is_in_kubespray:  # a playbook may import scale more than once
                self._conclude({})()

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        # They have been public since ansible-core 2.19.
        host, task = (getattr(result, name, None) or getattr(result, f"_{name}") for name in ("host", "task"))
        if not self._is_in_kubespray:  # the host has come this far, so an earlier failure was rescued
            self._failures.pop(host.get_name(), None)
        elif not ignore_errors:
            self._failures[host.get_name()] = task.get_name()

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_failed(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        """A failure that was rescued or ignored is not in `stats`."""
        lost = (host for host in self._failures if stats.failures.get(host) or stats.dark.get(host))
        # Other callbacks print here too, as kubespray's profile_tasks does, and the verdict must come last.
        atexit.register(self._conclude({host: self._failures[host] for host in lost}))

    def _conclude(self, failures: dict[str, str]) -> Callable[[], None]:
        """What it returns prints the verdict, if scale has run."""
        self._failures = {}
        if not Path(constants.DEFAULT_LOCAL_TMP, "scaleguard-scale").exists():
            return lambda: None
        from ansible_collections.scaleguard.kube.plugins.plugin_utils._report import handover  # noqa: PLC0415

        show: Callable[[], None] = handover.at_the_end(failures)
        return show

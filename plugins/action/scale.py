# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The gate of the playbook scale: pre_scale, and what must be done before kubespray takes over."""

from __future__ import annotations

from typing import Any

from ..module_utils._core.records import to_plain
from ..module_utils._core.redaction import redact
from ..plugin_utils._ansible.controller import option, say
from ..plugin_utils._report.model import Outcome
from ..plugin_utils._stages.action import StageAction
from ..plugin_utils._stages.post_scale.snapshot import take_snapshot
from ..plugin_utils._stages.pre_scale.stage import pre_scale
from ..plugin_utils._stages.run import Run
from ..plugin_utils._stages.scale.command import post_scale_command
from ..plugin_utils._stages.scale.start import start


class ActionModule(StageAction):
    STAGE = "pre_scale"
    OUTDATES = ("post_scale",)
    JUDGES_FAILED_HOSTS = True
    MODULES = ("host_info", "cluster_info")

    def examine(self, run: Run) -> Outcome:
        start(run)
        outcome, gathered = pre_scale(run, gathers=True)
        self._handed_on = {} if run.check_mode else {"gathered": gathered, "before": to_plain(take_snapshot(run))}
        self._workers = run.workers
        return outcome

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, object]:
        result: dict[str, Any] = {"gathered": {}, **super().run(tmp, task_vars)}
        if result.get("failed") or result["stop"]:
            return result
        if not self._handed_on:
            say("With --check, scale.yml and post_scale are left out.\n")
            return result
        # After a failure in scale.yml no later play runs, so this is the last chance to say it.
        command = redact(post_scale_command(option), self._workers)
        say(f"If scale.yml fails, this tells how far each node got:\n    {command}\n")
        dropped = frozenset(result["dropped"])
        return {**result, **self._handed_on, "workers": [host for host in self._workers if host not in dropped]}

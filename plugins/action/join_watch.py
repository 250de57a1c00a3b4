# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The entry point of the role join_watch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._kube.watch.model import Watch
from ..plugin_utils._report.model import Outcome, Report
from ..plugin_utils._stages.action import StageAction
from ..plugin_utils._stages.join_watch.sweep import sweep
from ..plugin_utils._stages.join_watch.textfile import write_textfile
from ..plugin_utils._stages.run import Run


class ActionModule(StageAction):
    STAGE = "join_watch"
    _watch: Watch | None = None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, object]:
        """The pass is about the whole inventory, whichever hosts the play or a limit holds."""
        given = task_vars or {}
        return super().run(tmp, {**given, "ansible_play_batch": given["groups"]["all"] or given["ansible_play_batch"]})

    def examine(self, run: Run) -> Outcome:
        swept = sweep(run)
        self._watch = swept.watch
        return swept.outcome

    def publish(self, run: Run, report: Report) -> None:
        if path := run.settings().metrics_file:
            write_textfile(Path(path), report, self._watch)
        super().publish(run, report)

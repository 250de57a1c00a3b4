# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The action plugin that every stage is: examine, then report."""

from __future__ import annotations

import json
import time
from abc import abstractmethod
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, ClassVar

import yaml
from ansible.plugins.action import ActionBase

from ...module_utils._errors import InputError, located
from ...module_utils._findings import Finding, Status
from ...module_utils._redaction import redact
from .._ansible.controller import say
from .._ansible.dynamic_groups import gained_by
from .._ansible.inventory import Inventory
from .._report.as_json import summary
from .._report.console import console
from .._report.files import remove_reports, write_reports
from .._report.model import Outcome, Report, Verdict, conclude
from .._settings import SUMMARY, report_dir
from .run import Run
from .site import site_findings


class StageAction(ActionBase):
    """Run it once for the play. It returns `stop`, `dropped` and `groups`, for the tasks of the role `internal`."""

    STAGE: ClassVar[str]
    OUTDATES: ClassVar[tuple[str, ...]] = ()
    """The other stages whose old reports are removed at the start."""
    JUDGES_FAILED_HOSTS: ClassVar[bool] = False
    """Whether hosts that Ansible has taken out of the play, as for a broken connection variable, still count."""
    MODULES: ClassVar[tuple[str, ...]] = ()
    """The private modules that it will call first."""
    _VALID_ARGS: frozenset[str] = frozenset()
    _requires_connection = False

    @abstractmethod
    def examine(self, run: Run) -> Outcome: ...

    def publish(self, run: Run, report: Report) -> None:
        """Write the files, whatever the verdict."""
        if directory := run.settings().report_dir:
            write_reports(report, directory)

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, object]:
        super().run(tmp, task_vars)
        # The task is delegated only so that a broken connection variable of the play's first host cannot fail it.
        self._task.delegate_to = None
        try:
            inventory = Inventory(self._task, task_vars or {}, with_failed=self.JUDGES_FAILED_HOSTS)
            if directory := report_dir(inventory.variables(inventory.first_worker)):
                for stage in (self.STAGE, *self.OUTDATES):
                    remove_reports(stage, directory)
            run = Run(self, inventory)
            report = self._report(run)
        except InputError as error:
            return {"failed": True, "changed": False, "msg": redact(str(error))}
        failed = report.verdict is Verdict.FAIL
        drop = run.settings().on_failure == "drop_hosts" and not report.stops_everything
        drop = drop and 0 < len(report.failed_hosts) < len(report.hosts)
        # A node that a selector found is no host of the play, so dropping it would fail nothing.
        drop = drop and set(report.failed_hosts) <= set(run.inventory.play_hosts)
        return {
            "changed": False,
            "stop": failed and not drop,
            "dropped": report.failed_hosts if drop else [],
            "groups": {
                ",".join(sorted(own)): new for own in {*inventory.own_groups.values()} if (new := gained_by(own))
            },
            "ansible_stats": {"data": {SUMMARY: {self.STAGE: summary(report)}}, "per_host": False, "aggregate": True},
        }

    def _report(self, run: Run) -> Report:
        started, clock = datetime.now(timezone.utc), time.monotonic()
        try:
            run.remote.prepare(self.MODULES)
            site_findings(run, self.STAGE, ())  # refuses a malformed list before the work, which may take minutes
            outcome = self.examine(run)
        except InputError:
            raise
        except Exception as error:  # noqa: BLE001 - a pipeline needs its report also then
            outcome = _broken_off(error)
        finally:
            run.remote.close()
        report = conclude(
            replace(outcome, findings=(*outcome.findings, *site_findings(run, self.STAGE, outcome.hosts))),
            run.settings,
            stage=self.STAGE,
            started=started,
            seconds=time.monotonic() - clock,
            limit=run.inventory.limit,
            collection_version=_collection_version(),
        )
        say(console(report))
        self.publish(run, report)
        return report


def _broken_off(error: Exception) -> Outcome:
    """Its finding belongs to no declared check, so that no setting can skip it."""
    message = f"the run broke off with {located(error)}"
    finding = Finding("run.completed", Status.UNKNOWN, "internal_error", message=message, fix="report this defect")
    return Outcome((), (finding,), changes="A canary token or smoke pod that is left expires by itself.")


def _collection_version() -> str:
    """An installed collection has a manifest, and a checkout has galaxy.yml."""
    manifest, galaxy = (Path(__file__).parents[3] / name for name in ("MANIFEST.json", "galaxy.yml"))
    info = (
        json.loads(manifest.read_bytes())["collection_info"]
        if manifest.exists()
        else yaml.safe_load(galaxy.read_bytes())
    )
    return str(info["version"])

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The action plugin that every stage is: examine, then report."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase

from ...module_utils._core.errors import InputError
from ...module_utils._core.findings import Finding, Status, problem
from ...module_utils._core.redaction import redact
from .._ansible.dynamic_groups import gained_by
from .._ansible.inventory import Inventory
from .._ansible.once import once_for_the_play
from .._ansible.self_test import CORE, broken_parts
from .._engine.faults import ANSIBLE, INPUT, attempt
from .._engine.settings import SUMMARY
from .._report.as_json import summary
from .._report.files import remove_reports, write_reports
from .._report.model import Outcome, Report, Verdict
from .reporting import Reporter
from .run import Run
from .site import site_findings

Result = dict[str, Any]

_OLDEST_CORE = (2, 16)


class StageAction(ActionBase):
    """Run it once for the play. It returns `stop`, `why`, `dropped` and `groups`, for the role `internal`."""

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

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        # The task is delegated only so that a broken connection variable of the play's first host cannot fail it.
        self._task.delegate_to = None
        given, reporter = task_vars or {}, Reporter(self.STAGE)
        try:
            if broken := broken_parts(self._task, given):
                return self._refuse(reporter, _unfit_ansible(broken), given)
            return once_for_the_play(self._task, given, lambda: self._stage(reporter, given))
        except InputError as error:
            return {"failed": True, "changed": False, "msg": redact(str(error))}

    def _stage(self, reporter: Reporter, task_vars: Mapping[str, Any]) -> Result:
        """It raises only where a file cannot be written."""
        inventory = partial(Inventory, self._task, task_vars, with_failed=self.JUDGES_FAILED_HOSTS)
        run = attempt(lambda: Run(inventory(), plans=self.STAGE == "pre_scale"))
        if isinstance(run, Finding):
            return self._refuse(reporter, run, task_vars)
        self._remove_old_reports(run.settings().report_dir)
        outcome = self._outcome(run)
        report = attempt(lambda: reporter.show(outcome, run.settings))
        if isinstance(report, Finding):
            return self._refuse(reporter, report, task_vars)
        self.publish(run, report)
        drop = run.settings().on_failure == "drop_hosts" and not report.stops_everything
        drop = drop and 0 < len(report.failed_hosts) < len(report.hosts)
        # A node that a selector found is no host of the play, so dropping it would fail nothing.
        drop = drop and set(report.failed_hosts) <= set(run.inventory.play_hosts)
        groups = {",".join(sorted(own)): new for own in {*run.inventory.own_groups.values()} if (new := gained_by(own))}
        return _result(report, drop=drop) | {"groups": groups}

    def _outcome(self, run: Run) -> Outcome:
        try:
            run.remote.prepare(self.MODULES)
            outcome = attempt(lambda: self.examine(run))
        finally:
            run.remote.close()
        if isinstance(outcome, Finding):
            outcome = Outcome((), (outcome,), changes=run.changes_after_an_error())
        findings = (*run.refused_settings(outcome.hosts), *outcome.findings)
        findings = (*findings, *site_findings(run, self.STAGE, outcome.hosts))
        return replace(outcome, findings=findings, names=(*outcome.names, *run.inventory.group("all")))

    def _refuse(self, reporter: Reporter, finding: Finding, task_vars: Mapping[str, Any]) -> Result:
        """It uses only what Ansible gives to every action."""
        directory = attempt(lambda: self._templar.template(task_vars.get("scaleguard_report_dir")))
        self._remove_old_reports(directory)
        return _result(reporter.refuse(finding, directory), drop=False)

    def _remove_old_reports(self, directory: object) -> None:
        if directory and isinstance(directory, str):
            for stage in (self.STAGE, *self.OUTDATES):
                remove_reports(stage, directory)


def _result(report: Report, *, drop: bool) -> Result:
    refused = [each.message for each in report.blocking if each.check == INPUT.id]
    return {
        "changed": False,
        "stop": report.verdict is Verdict.FAIL and not drop,
        "why": next(iter(refused), "The summary above says why."),
        "dropped": report.failed_hosts if drop else [],
        "ansible_stats": {"data": {SUMMARY: {report.stage: summary(report)}}, "per_host": False, "aggregate": True},
    }


def _unfit_ansible(broken: list[str]) -> Finding:
    message = f"nothing was checked, as this Ansible (core {CORE}) does not work as expected: {'; '.join(broken)}"
    fix = "use an ansible-core and settings that docs/kubespray.md lists; if you do already, report this defect"
    if tuple(map(int, CORE.split(".")[:2])) < _OLDEST_CORE:
        message = f"nothing was checked: ansible-core is {CORE}; expected 2.16 or later, and kubespray 2.24 or later"
        fix = "use such a kubespray, in a virtual environment with such an ansible-core"
    return ANSIBLE.own(problem(Status.UNKNOWN, "self_test", message, fix=fix))

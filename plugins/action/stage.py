# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The one action behind every role: it runs a stage once for the play, and reports.

A list of tasks would be more usual, and needs no private API. It has these faults:

- When every host is dead, Ansible ends the play, and no report is written.
- The task keyword `timeout` leaves `ssh` trying on, and kubespray's ansible.cfg allows 100 attempts of 300 s.
- Hosts outside `--limit` can be reached only one at a time, by a loop with `delegate_to`.
- What passes between tasks is a variable: it is printed at `-vvv`, templated, and copied for each host.
- Each task costs controller time for each host, even when it is skipped.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._core.errors import InputError
from ..module_utils._core.findings import Finding
from ..module_utils._core.redaction import redact
from ..plugin_utils._ansible.controller import option
from ..plugin_utils._ansible.dynamic_groups import gained_by
from ..plugin_utils._ansible.inventory import Inventory
from ..plugin_utils._ansible.once import once_for_the_play, one_failure_skips_a_rescue
from ..plugin_utils._ansible.private_modules import private_module
from ..plugin_utils._ansible.self_test import broken_parts
from ..plugin_utils._engine.engine import Engine
from ..plugin_utils._engine.faults import INPUT, attempt, unfit_ansible
from ..plugin_utils._inputs.run import Run
from ..plugin_utils._inputs.site import site_findings
from ..plugin_utils._report.as_json import stats
from ..plugin_utils._report.files import write_reports
from ..plugin_utils._report.model import Outcome, Report, Verdict
from ..plugin_utils._report.reporter import Reporter
from ..plugin_utils._stages.refusal import report_refusal
from ..plugin_utils._stages.stage import Findings, Gate, Refusal, stage_named

Result = dict[str, Any]

_MOST_BLAMED = 250
"""Failing the right hosts takes a task for each host of the play. In a larger play the first is failed for all."""


class ActionModule(ActionBase):
    _VALID_ARGS = frozenset({"name", "before", "workers", "new", "quarantined"})
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        # The task is delegated only so that a broken connection variable of the play's first host cannot fail it.
        self._task.delegate_to = None
        self._stage = stage_named(self._task.args["name"])
        self._reporter, self._variables = Reporter(self._stage.name), task_vars or {}
        if self._stage.ignores_limit and (everyone := self._variables["groups"]["all"]):
            self._variables = {**self._variables, "ansible_play_batch": everyone}
        try:
            if broken := broken_parts(self._task, self._variables):
                # What `register` keeps cannot be relied on either, so this task itself fails.
                return {**self._refuse(finding := unfit_ansible(broken)), "failed": True, "msg": finding.message}
            return once_for_the_play(self._task, self._variables, self._run_stage)
        except InputError as error:  # a file cannot be written
            return {"failed": True, "changed": False, "msg": redact(str(error))}

    def _run_stage(self) -> Result:
        run = attempt(self._start)
        if isinstance(run, Finding):
            return self._refuse(run)
        with closing(run.remote), ExitStack() as cleanup:
            self._stage.remove_old_reports(run.settings().report_dir)
            run.remote.prepare(*(private_module(*each) for each in self._stage.prepares))
            judged = attempt(lambda: self._judge(run, {Run: run, ExitStack: cleanup}))
            if isinstance(judged, Finding):
                return self._refuse(judged)
            engine, report = judged
            gate, finish = _gate(run, report), self._stage.finish
            try:
                if directory := run.settings().report_dir:
                    write_reports(report, directory)
            except InputError:
                if finish:  # join_watch's metrics must not go stale
                    engine.call(finish, {Report: report, Gate: Gate(stop=True)})
                raise
            added = engine.call(finish, {Report: report, Gate: gate}) if finish else {}
        can_blame = len(run.inventory.play_hosts) <= _MOST_BLAMED and not one_failure_skips_a_rescue(self._task)
        blamed = report.failed_hosts if gate.stop and can_blame else []
        return {**_result(report, gate), "blamed": blamed, "groups": _groups_to_keep(run), **added}

    def _start(self) -> Run:
        arguments = self._task.args
        # Only `workers` tells a host that scale.yml lost from one that was dropped on purpose.
        with_failed = self._stage.judges_failed_hosts or "workers" in arguments
        return Run(Inventory(self._task, self._variables, with_failed=with_failed), arguments["name"], arguments)

    def _judge(self, run: Run, given: Mapping[object, object]) -> tuple[Engine, Report]:
        engine = Engine(self._stage.name, given, lambda host: run.settings(host).skip)
        outcome = self._outcome(run, engine)
        if self._stage.follow_up and outcome.hosts:
            so_far = self._reporter.report(outcome, run.settings)
            if changed := engine.call(self._stage.follow_up, {Report: so_far}):
                return self._judge(run, {**given, **changed})
        return engine, self._reporter.show(outcome, run.settings)

    def _outcome(self, run: Run, engine: Engine) -> Outcome:
        findings = engine.run(self._stage.check_ids, self._stage.first, self._stage.last)
        if findings is None:
            outcome = Outcome((), (), changes=run.changes_after_an_error())
        else:
            outcome = engine.call(self._stage.outcome, {Findings: tuple(findings)})
        faults = (*run.refused_settings(outcome.hosts), *engine.faults)
        everything = (*faults, *outcome.findings, *site_findings(run, self._stage.name, outcome.hosts))
        # In the playbook scale, kubespray changes much between the stages.
        is_in_scale = run.stage == "scale" or "before" in run.arguments
        changes = (
            outcome.changes.replace("Nothing was changed", "The checks changed nothing")
            if is_in_scale
            else outcome.changes
        )
        return replace(
            outcome, findings=everything, names=(*outcome.names, *run.inventory.group("all")), changes=changes
        )

    def _refuse(self, finding: Finding) -> Result:
        """It uses only what Ansible gives to every action."""
        refusal = Refusal(self._variable, self._task.args)
        report, added = report_refusal(self._stage, self._reporter, finding, refusal)
        return {**_result(report, Gate(stop=True)), **added}

    def _variable(self, name: str) -> object:
        return attempt(lambda: self._templar.template(self._variables.get(name)))


def _gate(run: Run, report: Report) -> Gate:
    failed = report.failed_hosts
    drop = run.settings().on_failure == "drop_hosts" and not report.stops_everything
    # A node that a selector found is no host of the play, so dropping it would fail nothing.
    drop = drop and 0 < len(failed) < len(report.hosts) and set(failed) <= set(run.inventory.play_hosts)
    return Gate(stop=False, dropped=failed) if drop else Gate(stop=report.verdict is Verdict.FAIL)


def _groups_to_keep(run: Run) -> dict[str, list[str]]:
    """By the groups that a host has. Keeping them takes a task for each host, and serves only a later play."""
    if run.stage != "scale" and tuple(option("args") or ()) == (f"scaleguard.kube.{run.stage}",):
        return {}
    return {",".join(sorted(own)): new for own in {*run.inventory.own_groups.values()} if (new := gained_by(own))}


def _result(report: Report, gate: Gate) -> Result:
    refused = [each.message for each in report.blocking if each.check == INPUT.id]
    return {
        "changed": False,
        "stop": gate.stop,
        "why": next(iter(refused), "The summary above says why."),
        "dropped": list(gate.dropped),
        "blamed": [],
        **stats(report),
    }

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The gate of the playbook remove_node: pre_remove, and what must be noted before kubespray takes over."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...module_utils._core.findings import Status, problem
from ...module_utils._core.records import to_plain
from .._ansible.controller import say
from .._engine.faults import COMPLETED
from .._inputs.pre_remove.gate import SameKubespray
from .._inputs.pre_remove.start import Asked
from .._inputs.removal_record import RemovalRecord
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.as_json import stats
from .._report.files import write_reports
from .._report.model import Report, Verdict
from . import pre_remove
from .stage import Gate, Refusal

_WHOLE_RUN = "remove_node"
_AFTER_A_FAILURE = "correct the cause and run remove_node again, or keep the node with `kubectl uncordon NODE`"
_NOT_ENDED = COMPLETED.own(
    problem(
        Status.UNKNOWN,
        "not_ended",
        "remove-node.yml was started, and has failed, was stopped or is still running",
        fix=f"Ansible's output names the task; {_AFTER_A_FAILURE}",
    )
)


def hand_over(run: Run, gate: Gate, report: Report, record: Callable[[], RemovalRecord | None]) -> Mapping[str, object]:
    directory = run.settings().report_dir
    if run.check_mode and not gate.stop:
        say("With --check, remove-node.yml and remove.gone are left out.\n")
    if gate.stop or run.check_mode:
        return _as_whole_run(report, report, directory)
    if not (before := record()):  # whatever scaleguard_warn_only says: an older kubespray would remove every node
        return {**_as_whole_run(report, replace(report, verdict=Verdict.FAIL), directory), "stop": True}
    if {each.host in gate.dropped for each in before.hosts if each.member != ""} == {True, False}:
        why = "The quorum of etcd was judged with all its named members gone, so drop_hosts cannot leave one out."
        return {**_as_whole_run(report, report, directory), "stop": True, "why": why}
    say(f"Kubespray changes the cluster from here on. If it fails, {_AFTER_A_FAILURE}.\n")
    # After a failure in remove-node.yml no later play runs, so the run's report is written now, and again at the end.
    return {
        **_as_whole_run(report, _not_ended(report), directory),
        "before": to_plain(replace(before, findings=report.findings, dropped=tuple(gate.dropped))),
    }


def refused(report: Report, refusal: Refusal) -> Mapping[str, object]:
    return _as_whole_run(report, report, refusal.directory)


def _as_whole_run(of_gate: Report, whole: Report, directory: str) -> Mapping[str, object]:
    whole = replace(whole, stage=_WHOLE_RUN)
    if directory:
        write_reports(whole, directory)
    return stats(of_gate, whole)


def _not_ended(report: Report) -> Report:
    return replace(
        report,
        outcome=replace(report.outcome, changes="remove-node.yml was started."),
        findings=(_NOT_ENDED, *report.findings),
        blocking=(_NOT_ENDED, *report.blocking),
        verdict=Verdict.FAIL,
        hosts=dict.fromkeys(report.hosts, Verdict.FAIL),
    )


STAGE = replace(
    pre_remove.STAGE,
    first=(Kubespray, SameKubespray, Asked),
    last=(RemovalRecord,),
    finish=hand_over,
    refused=refused,
    outdates=(_WHOLE_RUN,),
)

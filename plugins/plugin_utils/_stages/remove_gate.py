# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The gate of the playbook remove_node: pre_remove, and what must be noted before kubespray takes over."""

from __future__ import annotations

from collections.abc import Mapping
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
from .._report.files import write_reports
from .._report.model import Report, Verdict
from . import pre_remove
from .stage import Gate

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


def hand_over(run: Run, gate: Gate, report: Report, record: RemovalRecord | None) -> Mapping[str, object]:
    goes_on = not (gate.stop or run.check_mode)
    if directory := run.settings().report_dir:
        # After a failure in remove-node.yml no later play runs, so the run's report is written now, and again then.
        write_reports(replace(_not_ended(report) if goes_on else report, stage=_WHOLE_RUN), directory)
    if gate.stop or record is None:
        return {}
    if run.check_mode:
        say("With --check, remove-node.yml and remove.gone are left out.\n")
        return {}
    say(f"If remove-node.yml fails, {_AFTER_A_FAILURE}.\n")
    return {"before": to_plain(replace(record, findings=report.findings, dropped=tuple(gate.dropped)))}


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
    outdates=(_WHOLE_RUN,),
)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How a failure that the rehearsal has found is put into words."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ....module_utils._core.findings import Finding, Status, problem
from ..._inputs.stops import Stop
from ..._plan.rehearsal.model import Failure, Runs, Source
from ..._plan.rehearsal.values import ASSERTION, FAIL_TASK, NOT_BOOLEAN, UNDEFINED

_LONGEST = 300


def finding_at(stop: Stop, *, on: str = "") -> Finding:
    """`on` names the host, for a finding that is not about it."""
    failure, fault, place = stop.failure, stop.failure.fault, stop.failure.place
    is_certain = failure.runs is Runs.CERTAINLY
    would = f"{stop.playbook} {'would' if is_certain else 'may'}"
    where = f'{on and f"on {on}, "}{would} stop at "{place.name}" ({place})'
    evidence = {"task": place.name, "file": place.file, "line": place.line}
    evidence |= {"template": fault.template, "template_line": fault.line} if fault.template else {}
    message = f"{where}: {_reason(failure)}"
    if other := stop.named_by:
        said = Finding(
            "", Status.SKIP, "named_by_other_check", subject=str(place), message=f"{message}; see {other.check}"
        )
        return replace(said, evidence={**evidence, "named_by": other.check}, root=other.root)
    status, root = Status.FAIL if is_certain and not stop.is_accepted else Status.WARN, root_of(failure)
    finding = problem(status, fault.cause, message, fix=_fix(stop), subject=str(place), root=root)
    return replace(finding, evidence=dict(evidence))


def root_of(failure: Failure) -> str:
    """What is not set, or does not hold, is one cause however many tasks it stops."""
    fault = failure.fault
    what = f"{fault.name} is not set" if fault.cause == UNDEFINED else f"{failure.place} {fault.seen}"
    return what if failure.runs is Runs.CERTAINLY else f"{what}, which a task may need"


def _reason(failure: Failure) -> str:
    fault = failure.fault
    subject = Path(fault.template).name or "it"
    seen = fault.seen if len(fault.seen) <= _LONGEST else f"{fault.seen[:_LONGEST]} ..."
    reason = f"{subject} uses {fault.via[-1]}, and that {seen}" if fault.via else f"{subject} {seen}"
    return f"{reason} (line {fault.line} of the template)" if fault.template else reason


def _fix(stop: Stop) -> str:
    fault, sources = stop.failure.fault, stop.failure.sources
    own = [each for each in sources if each.is_users]
    in_kubespray = f"{fault.template}:{fault.line}" if fault.template else str(stop.failure.place)
    if fault.host and not stop.defect:
        return f"set {fault.name} in the inventory; if it is a fact, run playbooks/facts.yml without --limit first"
    if fault.key and own:
        return f"add {fault.key} to {_named(own[0])}"
    if stop.defect:
        return stop.defect.fix
    if fault.key and sources:
        return (
            f"set {sources[0].variable} in the inventory, with the key {fault.key}; its default is in {sources[0].file}"
        )
    if fault.cause == NOT_BOOLEAN:
        return "use the ansible-core that this kubespray pins, and write true and false without quotes"
    if fault.cause in (ASSERTION, FAIL_TASK) and sources:
        return f"correct {' or '.join(map(_named, own) if own else (each.variable for each in sources))}"
    correct = f"correct {_named((own or sources)[0]) if sources else in_kubespray}"
    return (
        f"set {fault.name} in the inventory, or {correct}"
        if fault.cause == UNDEFINED and fault.name.isidentifier()
        else correct
    )


def _named(source: Source) -> str:
    return f"{source.variable} ({source.file})" if source.file else source.variable

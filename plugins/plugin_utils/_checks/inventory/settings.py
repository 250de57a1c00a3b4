# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether kubespray's own validation would accept the inventory's variables.

Assertions on facts, names, groups and `kube_version` are left to the checks that say more. Labels and taints are held
to Kubernetes' rules here, as kubectl refuses them only after the join.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import counted
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.kubespray import OddValues
from ..._inputs.pre_scale.rehearsal import validates
from ..._inputs.stops import HostStops, RunStops, Stop
from ..._plan.rehearsal.model import HostRehearsal, Runs
from ..._plan.rehearsal.values import ASSERTION
from ..kubespray._stops import root_of


@check(
    "inventory.settings",
    "The variables meet what this kubespray asserts of them, and labels and taints are valid.",
    fix="Correct the variables that the quoted assertion reads.",
)
def settings(own: HostRehearsal, stops: HostStops, of_all: RunStops) -> Iterator[Finding]:
    tried = {place for place, runs in own.trace if runs is Runs.CERTAINLY and validates(place)}.difference(
        own.undecided
    )
    yield from _refused(stops)
    if not tried:
        yield skipped("no_assertion", "no assertion of this kubespray could be tried")
    elif not any(each.failure.place in tried for each in (*stops, *of_all)):
        yield passed(f"kubespray accepts the variables ({counted(len(tried), 'assertion')})")
    for place in filter(validates, own.undecided):
        yield skipped("not_tried", "not tried, as it rests on what an earlier task will find", subject=place.name)


@part_of(settings)
def of_the_run(stops: RunStops) -> Iterator[Finding]:
    return _refused(stops)


@part_of(settings)
def values(odd: OddValues) -> Iterator[Finding]:
    for entry in odd.entries:
        status, cause, effect = (
            (Status.FAIL, "bad_value", "scale.yml stops at it, in or after the join")
            if entry.is_refused
            else (Status.WARN, "ignored", "the Node will not get it")
        )
        message = f"{entry.variable} has `{entry.text}`, but {entry.why}; {effect}"
        yield problem(status, cause, message, fix=f"correct {entry.variable}", subject=entry.variable)
    for name in odd.texts_taken_for_true:
        message = f"{name} is a text that reads as false, and kubespray takes any text for true"
        fix = f"""write {name}: false in YAML without quotes, or -e '{{"{name}": false}}'"""
        yield problem(Status.WARN, "text_for_switch", message, fix=fix, subject=name)


def _refused(stops: Sequence[Stop]) -> Iterator[Finding]:
    for failure in (each.failure for each in stops if not each.named_by):
        if failure.fault.cause == ASSERTION and failure.runs is Runs.CERTAINLY and validates(failure.place):
            task, variables = failure.place.name, sorted(each.variable for each in failure.sources)
            message = f'scale.yml will stop at "{task}", which expects: {failure.fault.name}'
            fix = f"correct {' or '.join(variables)}" if variables else "see that task in kubespray's roles"
            yield problem(
                Status.FAIL, "refused", message, fix=fix, subject=", ".join(variables) or task, root=root_of(failure)
            )

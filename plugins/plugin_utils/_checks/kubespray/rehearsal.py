# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the user's own scale.yml or remove-node.yml has a task that is certain to fail.

A finding shows files, lines and the names that were read, and never a value. After an include, or a task that may set
any variable, that rests on what a host will answer, a failure is at most a warning. A `run_once` task that would run
for a joined worker is judged with a new host's variables: it fails only if the inventory gives both the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import counted
from ..._engine.checks import check, part_of
from ..._engine.inputs import FoundBy
from ..._inputs.stops import Delegates, HostStops, RunStops
from ..._plan.rehearsal.model import HostRehearsal, Rehearsal, Runs
from ..host.access import why_unreachable
from ._stops import finding_at


@check(
    "kubespray.rehearsal",
    "No task of your scale.yml, or remove-node.yml, is certain to fail with this host's variables and facts, and its "
    "delegates answer.",
    fix="Set or correct the variable that the finding names. If the task or template itself is wrong, correct it at "
    "that file and line, or use another kubespray release.",
)
def rehearsal(own: HostRehearsal, whole: Rehearsal, stops: HostStops, of_all: RunStops) -> Iterator[Finding]:
    yield from map(finding_at, stops)
    counts = {"certain": own.count(Runs.CERTAINLY), "possible": own.count(Runs.POSSIBLY), "skipped": own.count(Runs.NO)}
    covered = (
        f"{counted(counts['certain'], 'task')} certain, {counts['possible']} possible, {counts['skipped']} skipped"
    )
    if whole.stopped:
        yield replace(
            skipped("incomplete", f"the rehearsal ended {whole.stopped}; before that: {covered}"), evidence=dict(counts)
        )
    elif not counts["certain"]:
        yield skipped("no_task", f"no task of {whole.playbook} is certain to run on the host: {covered}")
    elif not any(each.failure.runs is Runs.CERTAINLY for each in (*stops, *of_all)):
        yield passed(f"no task of {whole.playbook} is certain to fail: {covered}", subject="", **counts)
    for place in own.not_followed:
        message = f'what "{place.name}" ({place}) includes or sets is not known; a later failure is at most a warning'
        yield skipped("not_followed", message, subject=str(place))


@part_of(rehearsal)
def of_the_run(stops: RunStops) -> Iterator[Finding]:
    return (finding_at(each, on="" if each.failure.once else each.host) for each in stops)


@part_of(rehearsal)
def delegates_answer(lost: Delegates, whole: Rehearsal, found_by: FoundBy) -> Iterator[Finding]:
    health = found_by("cluster.health", None) if any(unreachable for _place, unreachable in lost.values()) else []
    named = {each.subject for each in health if each.status is Status.FAIL}
    for host, (place, unreachable) in lost.items():
        task = f'"{place.name}" ({place}) is delegated to {host}'
        if unreachable is None:
            yield skipped("delegate_not_asked", f"{task}, which was not contacted", subject=host)
        elif host in named:
            yield skipped("named_by_other_check", f"{task}; see cluster.health", subject=host)
        else:
            why = why_unreachable(unreachable, gets_python=False, host=host)
            fix = f"bring {host} back, or put a working host before it in its group"
            message = f"{whole.playbook} would stop: {task}, and {why.message}"
            yield problem(why.status, "dead_delegate", message, fix=fix, subject=host)

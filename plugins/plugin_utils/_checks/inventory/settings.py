# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether kubespray's own validation would accept the inventory's variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import counted
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.kubespray import TriedOnce
from ..._plan.kubespray.assertions import Tried


@check(
    "inventory.settings",
    "The variables meet what this kubespray asserts of them.",
    fix="Correct the variables that the quoted assertion reads.",
)
def settings(tried: Sequence[Tried]) -> Iterator[Finding]:
    judged = [each for each in tried if not each.obstacle]
    yield from or_else(
        passed(f"kubespray accepts the variables ({counted(len(judged), 'assertion')})")
        if judged
        else skipped("no_assertion", "no assertion of this kubespray could be tried"),
        (_refused(each) for each in judged if each.broken),
    )
    for each in tried:
        if each.obstacle:
            yield skipped("not_tried", f"not tried, as {each.obstacle}", subject=each.task)


@part_of(settings)
def of_the_run(tried: TriedOnce) -> list[Finding]:
    return settings(tried) if tried else []


def _refused(tried: Tried) -> Finding:
    # Values stay out of the message: which of them are secret cannot be known here.
    message = f'scale.yml will stop at "{tried.task}", which expects: {tried.broken}'
    fix = f"correct {' or '.join(tried.variables)}" if tried.variables else "see that task in kubespray's roles"
    return problem(Status.FAIL, "refused", message, fix=fix, subject=", ".join(tried.variables) or tried.task)

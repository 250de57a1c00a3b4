# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the run will meet a known defect of kubespray's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, passed, problem, skipped
from ..._engine.checks import check
from ..._inputs.stops import HostStops, RunStops
from ..._plan.kubespray.defects import DEFECTS, Defect
from ..._plan.rehearsal.model import Rehearsal, Runs
from ._stops import root_of


@check(
    "kubespray.defect",
    "The checkout has no known defect that these settings trigger.",
    fix="Use the workaround that the finding gives, or a kubespray that has the upstream fix, if there is one.",
)
def defect(
    struck: Sequence[Defect], whole: Rehearsal | None, own: HostStops | None, of_all: RunStops | None
) -> Iterator[Finding]:
    stops = {
        each.defect: each.failure
        for each in (*(own or ()), *(of_all or ()))
        if each.defect and each.failure.runs is Runs.CERTAINLY
    }
    for each in (*stops, *struck):
        message = f"a defect of this kubespray: {each.effect}"
        root = root_of(stops[each]) if each in stops else ""
        yield problem(each.status, each.cause, message, fix=each.fix, root=root, upstream=each.upstream)
    if not (stops or struck) and whole and not whole.stopped:
        yield passed(f"none of {len(DEFECTS)} known defects is triggered")
    elif not (stops or struck):
        yield skipped("incomplete", "some defects show only in a rehearsal of all of scale.yml, and there was none")

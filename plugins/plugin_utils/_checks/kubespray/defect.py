# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the run will meet a known defect of kubespray's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, passed, problem
from ..._engine.checks import check
from ..._plan.kubespray.defects import DEFECTS, Defect


@check(
    "kubespray.defect",
    "The checkout has no known defect that these settings trigger.",
    fix="Use the workaround that the finding gives, or a kubespray that has the upstream fix, if there is one.",
)
def defect(struck: Sequence[Defect]) -> Iterator[Finding]:
    for each in struck:
        update = f"or use a kubespray that has commit {each.upstream}" if each.upstream else "no upstream fix is known"
        message = f"a defect of this kubespray: {each.effect}"
        yield problem(each.status, each.cause, message, fix=f"{each.workaround}; {update}", upstream=each.upstream)
    if not struck:
        yield passed(f"none of {len(DEFECTS)} known defects is triggered")

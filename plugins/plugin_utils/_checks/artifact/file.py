# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether each file can be fetched."""

from __future__ import annotations

from functools import partial

from ....module_utils._checks.artifact import files_can_be_fetched
from ....module_utils._core.findings import Finding, skipped
from ..._engine.checks import part_of
from ..._inputs.pre_scale.probes import FileProbes
from ..._inputs.pre_scale.tags import LeftOut
from ..._plan.model import ArtifactPlan
from ..._plan.needs import Needs
from ._fetched import PinFindings, fetched, hidden_by_pins
from ._upstream import GetOrigins, judged_files


@part_of(files_can_be_fetched)
def files(
    probes: FileProbes,
    plan: ArtifactPlan,
    pins: PinFindings,
    needs: Needs | None,
    left_out: LeftOut | None,
    origins: GetOrigins,
) -> list[Finding]:
    if left_out and left_out.files:
        return [skipped("left_out", f"with {left_out.options}, scale.yml fetches no file")]
    hidden = hidden_by_pins(files.declared, plan.hidden_files, pins)
    return fetched(partial(judged_files, origins), probes, hidden, needs)

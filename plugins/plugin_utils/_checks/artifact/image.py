# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether each image can be pulled."""

from __future__ import annotations

from ....module_utils._checks.artifact import images_can_be_pulled
from ....module_utils._core.findings import Finding
from ..._engine.checks import part_of
from ..._inputs.pre_scale.plan import Agents
from ..._inputs.pre_scale.probes import ImageProbes
from ..._plan.model import ArtifactPlan
from ._fetched import PinFindings, fetched, hidden_by_pins


@part_of(images_can_be_pulled)
def images(probes: ImageProbes, plan: ArtifactPlan, pins: PinFindings) -> list[Finding]:
    return fetched(images_can_be_pulled, probes, hidden_by_pins(images.declared, plan.hidden_images, pins))


@part_of(images)
def of_daemonsets(_known: Agents) -> list[Finding]:
    """Their images are among those above. If they are not known, the engine says that they were not tried."""
    return []

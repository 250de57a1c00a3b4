# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether each image can be pulled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ....module_utils._checks.artifact import images_can_be_pulled
from ....module_utils._core.findings import Finding, Status, problem, skipped
from ....module_utils._core.wording import counted
from ..._engine.checks import part_of
from ..._inputs.pre_scale.hosts import AsNewHosts
from ..._inputs.pre_scale.plan import Agents
from ..._inputs.pre_scale.probes import AllProbes, ImageProbes
from ..._inputs.pre_scale.quota import images_of
from ..._inputs.pre_scale.tags import LeftOut
from ..._plan.model import ArtifactPlan
from ..._plan.needs import Needs
from ._fetched import PinFindings, fetched, hidden_by_pins
from ._upstream import GetOrigins, judged_images


@part_of(images_can_be_pulled)
def images(
    probes: ImageProbes,
    plan: ArtifactPlan,
    pins: PinFindings,
    needs: Needs | None,
    left_out: LeftOut | None,
    origins: GetOrigins,
) -> list[Finding]:
    if left_out and left_out.images:
        return [skipped("left_out", f"with {left_out.options}, scale.yml pulls no image and joins no host")]
    hidden = hidden_by_pins(images.declared, plan.hidden_images, pins)
    return fetched(partial(judged_images, origins), probes, hidden, needs)


@part_of(images)
def of_daemonsets(_known: Agents) -> list[Finding]:
    """Their images are among those above. If they are not known, the engine says that they were not tried."""
    return []


@part_of(images)
def quota(of_all: AllProbes | None, as_new: AsNewHosts | None = None) -> Iterator[Finding]:
    pulls: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    others = frozenset((as_new or ())[1:])  # together they stand for one new host
    for probe in (probe for host, own in (of_all or {}).items() if host not in others for probe in own):
        for image, seen in images_of(probe):
            if seen.pulls_left is not None:
                pulls[seen.source][probe.by, image.reference] = seen.pulls_left
    for server, left in pulls.items():
        if len(left) > min(left.values()):
            message = (
                f"the hosts will pull {len(left)} times from {server}, which has {counted(min(left.values()), 'pull')} "
                "left for an address or login; that is too few if they share one"
            )
            fix = f"add fewer hosts at a time, log in to {server}, or use a mirror of your own"
            yield problem(Status.WARN, "rate_limited", message, fix=fix, subject=server)

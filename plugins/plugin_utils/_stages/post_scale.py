# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Do the new nodes work, and if not, where did each one stop?"""

from __future__ import annotations

from .._inputs.post_scale.observations import Observations
from .._inputs.post_scale.smoke import changes_by
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.model import Outcome
from .stage import Findings, Stage


def outcome(run: Run, findings: Findings, observed: Observations) -> Outcome:
    about = run.about_kubespray()
    if observed.seen and observed.access:
        about["cluster"] = {"version": observed.seen.version, "via": observed.access.via}
    hosts = (*observed.subjects.values(), *observed.unfit)
    return Outcome(hosts, findings, about, changes_by(observed.smoke), names=observed.node_names)


STAGE = Stage(
    "post_scale",
    checks=(
        "cluster.health",
        "inventory.scope",
        "node.registered",
        "node.ready",
        "node.spec",
        "node.*",
        "cluster.undisturbed",
    ),
    outcome=outcome,
    first=(Kubespray, Observations),
)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a node has been left in quarantine."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._kube.arrival.quarantine import TAINT_KEY
from ....module_utils._kube.watch.model import NODES, Watch
from ..._engine.checks import check
from ..._inputs.join_watch.watch import Grace, HostsByNode
from ._wording import settled

_PROVE = "scaleguard.kube.post_scale"


@check(
    "join.quarantine",
    f"No Node keeps the taint `{TAINT_KEY}` for longer than the grace period.",
    fix=f"Run `{_PROVE}` with `-e scaleguard_quarantine=true` and `--limit` on its host. That removes the taint, or "
    "says why the node does not work.",
)
def quarantine(watch: Watch, grace: Grace, hosts: HostsByNode) -> Iterator[Finding]:
    overdue = [each for each in watch.quarantined if watch.now - each.since >= grace]
    for each in overdue:
        age, limit = watch.now - each.since, shlex.quote(hosts.get(each.node, each.node))
        yield problem(
            Status.WARN,
            "unproven",
            f"{each.node} has had the taint {TAINT_KEY}:NoSchedule for at least {spoken(age)}, so it gets no workloads",
            fix=f"run {_PROVE} with -e scaleguard_quarantine=true --limit {limit}; if the node passes, the taint goes",
            subject=each.node,
            kind="Node",
            name=each.node,
            seconds=round(age),
        )
    if not overdue:
        yield settled(watch, NODES, f"no Node has been in quarantine for {spoken(grace)}")

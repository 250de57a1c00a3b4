# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the controllers that scale the cluster keep up.

The grace starts at the last change of the object's spec. `kubectl scale` leaves no time, so that lag is reported at
once: as a warning, unless it has a cause.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._kube.watch.model import (
    CONTROL_PLANE,
    EKSA_CLUSTER,
    MACHINE_DEPLOYMENT,
    MACHINE_POOL,
    Lag,
    Watch,
    resource,
)
from ..._engine.checks import check
from ..._inputs.join_watch.watch import Grace
from ._wording import settled


@check(
    "join.controller",
    "No scaling object stays with its observedGeneration behind its generation.",
    fix="Bring the controller back, lift the pause, or correct what the failure message names. Else look for the "
    "object in the controller's log.",
)
def controller(watch: Watch, grace: Grace) -> Iterator[Finding]:
    for kind in (EKSA_CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT, MACHINE_POOL):
        behind = [
            _behind(each, watch.now)
            for each in watch.lags
            if each.ref.kind == kind and (each.since is None or watch.now - each.since >= grace)
        ]
        yield from behind or [settled(watch, resource(kind), f"no {kind.name} has been behind for {spoken(grace)}")]


def _behind(lag: Lag, now: float) -> Finding:
    ref, name, status = lag.ref, lag.ref.kind.controller, Status.FAIL
    deployment = f"kubectl -n {lag.controller_namespace or 'NAMESPACE'} {{}} deploy/{name}"
    if lag.controller_down:  # first, as nothing then updates the rest
        cause, why = "controller_down", f"{name} has no available pod"
        fix = f"bring the controller back; see `{deployment.format('describe')}`"
    elif lag.paused_by:
        cause, why = "paused", f"it is paused by {lag.paused_by}"
        fix = f"unless an upgrade or a move is under way: {lag.resume}"
    elif lag.said:
        cause, why = "failure_message", lag.said
        fix = f"correct what the message names, and apply the change again; see `{ref.kubectl('describe')}`"
    else:
        cause, why = "not_observed", "its status gives no reason"
        fix = f"look for {ref.name} in `{deployment.format('logs')}`"
        status = Status.WARN if lag.since is None else Status.FAIL
    age = "" if lag.since is None else f" for {spoken(now - lag.since)}"
    return problem(
        status,
        cause,
        f"{ref} has been at generation {lag.generation}{age}, but its controller is at {lag.reached}: {why}",
        fix=fix,
        subject=str(ref),
        kind=ref.kind.name,
        name=ref.path,
    )

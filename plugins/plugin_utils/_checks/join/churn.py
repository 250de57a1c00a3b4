# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether machines are created and discarded in a loop."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._core.wording import some
from ....module_utils._kube.watch.model import EVENTS, NODE_POOL, Discard, Watch, resource
from ..._engine.checks import check
from ..._inputs.join_watch.watch import Grace
from ._wording import settled, with_reason

_LOOP = 3
_STILL_GOING = 1800
"""Twice the time for which cluster-autoscaler waits for a node."""


@check(
    "join.churn",
    "Machines are not being created and discarded in a loop.",
    fix="Read the kubelet's log on the next machine before it is removed, and check the pool's image, user data, "
    "role, subnets and token.",
)
def churn(watch: Watch, grace: Grace) -> Iterator[Finding]:
    pools = [
        problem(
            Status.FAIL,
            "registration_failing",
            with_reason(
                f"the launches of {each.ref} have been failing for {spoken(watch.now - each.since)}", each.said
            ),
            fix="check its node class (image, user data, role, subnets), and the kubelet's log on its next instance",
            subject=str(each.ref),
            kind=NODE_POOL.name,
            name=each.ref.name,
        )
        for each in watch.failing_pools
    ]
    yield from pools or [settled(watch, resource(NODE_POOL), "no NodePool says that its nodes fail to register")]
    groups: dict[str, list[Discard]] = {}
    for each in sorted(watch.discards, key=lambda each: each.at):
        groups.setdefault(each.group, []).append(each)
    loops = [_loop(group) for group in groups.values() if _is_loop(group, watch.now, grace)]
    yield from loops or [settled(watch, EVENTS, "the events show no machines being discarded in a loop")]


def _is_loop(discards: list[Discard], now: float, grace: float) -> bool:
    """Machines that are lost together, as with a rack, are no loop."""
    first, last = discards[0].at, discards[-1].at
    return len({each.machine for each in discards}) >= _LOOP and last - first >= grace and now - last < _STILL_GOING


def _loop(discards: list[Discard]) -> Finding:
    first, machines = discards[0], tuple(dict.fromkeys(each.machine for each in discards))
    count = f"{len(machines)} machines within {spoken(discards[-1].at - first.at)}"
    if first.unregistered:
        status, cause, message = Status.FAIL, "discarded", f"{first.group} removed {count}, unregistered"
    else:  # the event does not say whether they had joined
        status, cause, message = Status.WARN, "remediated", f"a health check of {first.group} gave up {count}"
    fix = "read the kubelet's log on the next machine before it is removed, and check the group's bootstrap token"
    return problem(
        status, cause, f"{message}: {some(machines, 3)}", fix=fix, subject=first.group, kind="group", name=first.group
    )

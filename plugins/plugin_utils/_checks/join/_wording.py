# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the checks of join_watch say alike.

Each problem's evidence has a `kind` and a `name`, which become the labels of its metric. Where an object belongs to
a pool, the name is the pool's: machines that are replaced every few minutes would never outlast an alert's `for`.
"""

from __future__ import annotations

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import counted
from ....module_utils._kube.api import Failure
from ....module_utils._kube.watch.model import MACHINE_POOL, Step, Waiting, Watch

_ON_THE_MACHINE = (
    "on the machine, read /var/log/cloud-init-output.log and `journalctl -u kubelet`; "
    "usually its bootstrap token or login is refused, or it cannot reach the API server"
)
_STEPS = {
    Step.BOOTSTRAP_DATA: ("has no bootstrap data", "see the bootstrap provider's log, and `{describe}`"),
    Step.INSTANCE: ("has no instance", "check the provider's quota, capacity and credentials; see `{describe}`"),
    Step.REGISTRATION: ("has an instance but no Node", _ON_THE_MACHINE),
    Step.INITIALIZATION: (
        "has a Node that takes no pods",
        "repair the agent that should remove the start-up taint or offer the resource; see `{describe}`",
    ),
}
_UNREAD_FIXES = {
    "forbidden": "grant the rights in the collection's roles/join_watch/files/rbac.yml",
    "unsupported_version": "use a release of that controller and of this collection that share an API version",
}


def overdue_finding(waiting: Waiting, now: float) -> Finding:
    ref, age, (state, fix) = waiting.ref, now - waiting.since, _STEPS[waiting.step]
    if ref.kind == MACHINE_POOL:
        state = f"has Nodes for {waiting.joined} of {counted(waiting.wanted, 'replica')}; the next one {state}"
    instance = f" ({waiting.instance})" if waiting.instance else ""
    return problem(
        Status.FAIL,
        waiting.step.value,
        with_reason(f"{ref}{instance} {state} after {spoken(age)}", waiting.said),
        fix=fix.format(describe=ref.kubectl("describe")),
        subject=str(ref),
        kind=ref.kind.name,
        name=waiting.owner,
        seconds=round(age),
    )


def with_reason(message: str, said: str) -> str:
    return f"{message}: {said}" if said else message


def settled(watch: Watch, part: str, message: str) -> Finding:
    """For a part in which nothing is wrong: a pass only if it was read."""
    return passed(message, subject=part) if watch.has_read(part) else not_seen(watch, part)


def not_seen(watch: Watch, part: str) -> Finding:
    if part in watch.unread:
        return unread(part, watch.unread[part])
    return skipped("not_served", f"the cluster does not serve {part}", subject=part)


def unread(what: str, failure: Failure) -> Finding:
    fix = _UNREAD_FIXES.get(failure.cause, "see that the API server is healthy, or raise scaleguard_probe_timeout")
    message, root = f"{what} could not be read: {failure.message}", f"part of the cluster: {failure.cause}"
    return problem(Status.UNKNOWN, failure.cause, message, fix=fix, subject=what, root=root)

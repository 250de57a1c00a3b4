# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The findings of checks that something else kept from running."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from ....module_utils._checks.cluster import unread
from ....module_utils._core.findings import Declaration, Finding, Status, problem
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.host.state import HostState
from ..._engine.remote import Unreachable
from .scene import Scene


def not_run(checks: Iterable[Declaration], because: Finding) -> Iterator[Finding]:
    if because.status is Status.WARN:
        return (check.skipped(because.cause, f"not checked: {because.root}") for check in checks)
    return (check.blocked(because) for check in checks)


def against_cluster(
    scene: Scene,
    health: Finding,
    check: Declaration,
    parts: Sequence[str],
    judge: Callable[[ClusterState], list[Finding]],
) -> list[Finding]:
    """The findings of `judge`, if the `parts` of the digest that it rests on could be read."""
    if not scene.cluster:
        return [check.blocked(health)]
    for part in parts:
        if part in scene.cluster.unread:
            return [check.own(unread(f"the cluster's {part.replace('_', '-')}", scene.cluster.unread[part]))]
    return judge(scene.cluster)


def not_asked(control_plane: str, answer: HostState | Unreachable | None, part: str) -> Finding:
    reason = answer.message if isinstance(answer, Unreachable) else (answer or HostState()).unread.get(part, "")
    fix = f"`ansible {control_plane} -b -m ping -vvv` shows more"
    root = f"{control_plane} could not be asked"
    return problem(Status.UNKNOWN, "unreadable", f"{root}: {reason}", fix=fix, root=root)

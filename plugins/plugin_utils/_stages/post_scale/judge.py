# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""From what was observed to findings. The checks behind the stage at which a node stopped say so, and never pass."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._checks.arrival import Clues, ready, registered
from ....module_utils._checks.cluster import health
from ....module_utils._core.findings import Finding, Status, about
from ....module_utils._kube.arrival.model import Arrivals
from ....module_utils._kube.arrival.stages import is_silent
from ..._checks.node_agents import agents
from ..._checks.node_spec import NodeSpec, spec
from ..._checks.node_use import kubelet_api, smoke
from ..._checks.scope import scope
from ..._checks.undisturbed import undisturbed
from .scene import Scene

CHAIN = tuple(each.declared for each in (registered, ready, spec, agents, kubelet_api, smoke))


def judge(scene: Scene) -> Iterator[Finding]:
    expects = scene.expected.names or scene.expected.count
    basis = health(scene.via, scene.failures) if expects else scope(scene.limit, (), (), reconfigures=False)
    yield from basis
    if scene.seen is None:
        yield from (check.blocked(basis[0]) for check in CHAIN)
        yield from [undisturbed.declared.blocked(basis[0])] if scene.before else undisturbed(None, None)
        return
    if scene.expected.count:
        yield from registered(None, scene.seen, scene.expected, Clues())
    for name, subject in scene.subjects.items():
        yield from about(subject, _node(scene, scene.seen, name))
    yield from smoke(None, scene.smoke, scene.inspection, check_mode=False)
    yield from undisturbed(scene.before, scene.after)


def _node(scene: Scene, seen: Arrivals, name: str) -> Iterator[Finding]:
    state, clues = seen.nodes.get(name), scene.clues.get(name, Clues())
    (existence,) = registered(name, seen, scene.expected, clues)
    yield existence
    if state is None:
        yield from (check.blocked(existence) for check in CHAIN[1:])
        return
    (readiness,) = ready(state, seen, scene.expected, clues)
    obstacle = readiness if readiness.status is Status.FAIL else None
    yield readiness
    yield from spec(state, scene.specs.get(name, NodeSpec()), is_ready=obstacle is None)
    if obstacle and is_silent(state, seen):
        yield agents.declared.blocked(obstacle)  # a pod's status is as old as its kubelet's last report
    else:
        yield from agents(state, seen, scene.expected, scene.inspection.warnings, obstacle)
    if obstacle:
        yield from (check.declared.blocked(obstacle) for check in (kubelet_api, smoke))
    else:
        yield from kubelet_api(state, seen, scene.inspection, clues)
        yield from smoke(name, scene.smoke, scene.inspection, check_mode=name in scene.spared)

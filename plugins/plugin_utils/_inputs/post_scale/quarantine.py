# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Lifts the quarantine of the nodes that have passed, and waits for the DaemonSets that it held back."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field, replace

from ....module_utils._core.wording import some
from ....module_utils._kube.api import Failure
from ....module_utils._kube.arrival.model import Arrivals, Expected, NodeState
from ....module_utils._kube.arrival.quarantine import PATIENCE, TAINT_KEY, TaintQuestion, set_taint
from ....module_utils._kube.arrival.stages import held_back
from ....module_utils._kube.arrival.use import NodeReadingQuestion, read_node_use
from ..run import Run
from .waiting import wait
from .watcher import NodeWatcher


@dataclass(frozen=True)
class Afterwards:
    """The cluster once the DaemonSets have had their time."""

    seen: Arrivals
    warnings: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Quarantine:
    """Its sets hold the names of nodes."""

    wanted: Set[str] = frozenset()
    """Those for which scaleguard_quarantine is set."""
    promised: Set[str] = frozenset()
    """Those that scale has told to register with the taint."""
    check_mode: bool = False
    is_decided: bool = False
    lifted: Set[str] = frozenset()
    put_on: Set[str] = frozenset()
    """Those that failed without the taint, and have it now."""
    failures: Mapping[str, Failure] = field(default_factory=dict)
    """Why a node's taint could not be changed, or its DaemonSets not be seen afterwards."""
    afterwards: Afterwards | None = None
    awaited: Set[str] = frozenset()
    """Those that `afterwards` is about."""


def is_tainted(state: NodeState) -> bool:
    return any(each.key == TAINT_KEY for each in state.taints)


def decide(run: Run, held: Quarantine, seen: Arrivals, hosts: Mapping[str, str], failed: Set[str]) -> Quarantine | None:
    """The next step, now that the nodes `failed` are known not to have passed. None if there is none."""
    if held.is_decided:
        return _tainted(run, held, failed & held.lifted) if failed & held.lifted else None
    tainted = {name for name in held.wanted if name in seen.nodes and is_tainted(seen.nodes[name])}
    escaped = {name for name in held.promised & failed if name in seen.nodes} - tainted
    if held.check_mode or not (tainted or escaped):
        return None
    failures = _set(run, tainted - failed, present=False)
    held = replace(held, is_decided=True, lifted=tainted - failed - set(failures), failures=failures)
    held = _tainted(run, held, escaped)
    awaited = sorted(name for name in held.lifted if held_back(seen.nodes[name], seen))
    return _with_agents(run, held, {name: hosts.get(name, name) for name in awaited}) if awaited else held


def changes_of(held: Quarantine) -> list[str]:
    changed = {"taken off": held.lifted, "put on": held.put_on}
    return [f"the quarantine taint, {how} {some(sorted(names))}" for how, names in changed.items() if names]


def _tainted(run: Run, held: Quarantine, names: Set[str]) -> Quarantine:
    failures = _set(run, names, present=True)
    put_on = {*held.put_on, *names} - set(failures)
    return replace(held, lifted=held.lifted - names, put_on=put_on, failures={**held.failures, **failures})


def _set(run: Run, names: Collection[str], *, present: bool) -> Mapping[str, Failure]:
    if not names:
        return {}
    run.cluster.start_over()
    seconds = PATIENCE * run.settings().probe_timeout
    answer = run.cluster.ask(set_taint, TaintQuestion(tuple(sorted(names)), present), seconds=seconds)
    return answer.failures if answer else dict.fromkeys(names, run.cluster.last_failure)


def _with_agents(run: Run, held: Quarantine, hosts: Mapping[str, str]) -> Quarantine:
    expected = Expected(tuple(hosts), settle_time=run.settings().settle_time)
    seen = wait(run, expected, hosts, NodeWatcher(run, {}))
    if seen is None:
        return replace(held, failures={**held.failures, **dict.fromkeys(hosts, run.cluster.last_failure)})
    pods = tuple(str(pod) for pod in seen.pods.values() if not pod.ready)
    seconds = 2 * run.settings().probe_timeout
    readings = run.cluster.ask(read_node_use, NodeReadingQuestion(subjects=pods), seconds=seconds) if pods else None
    return replace(held, afterwards=Afterwards(seen, readings.warnings if readings else {}), awaited=set(hosts))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The wait, in slices, between which the user is told how it stands and late hosts are looked at."""

from __future__ import annotations

import time
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeVar

from ....module_utils._core.durations import spoken
from ....module_utils._core.redaction import redact
from ....module_utils._core.wording import some
from ....module_utils._kube.arrival.model import Arrivals, Expected
from ....module_utils._kube.arrival.stages import Stage, stage_of
from ....module_utils._kube.arrival.wait import PATIENCE, WaitQuestion, wait_for_nodes
from ..run import Run
from .watcher import NodeWatcher

Answer = TypeVar("Answer")

SLICE = 14.0
"""With the start of a module, about 15 s."""
_SHORT_SLICE = 4.0
_TURNS_PER_READING = 4
_AWAITED_FOR = {"node.agents": Stage.AGENTS, "node.spec": Stage.TAINTED, "node.kubelet_api": Stage.SERVING}


def _awaited_stages(run: Run, hosts: Iterable[str]) -> tuple[Stage, ...]:
    """Nothing is waited for that only a skipped check would judge."""
    skips = [run.settings(host).skip for host in hosts] or [run.settings().skip]
    return tuple(stage for check, stage in _AWAITED_FOR.items() if any(check not in skip for skip in skips))


def wait(run: Run, expected: Expected, hosts: Mapping[str, str], watcher: NodeWatcher) -> Arrivals | None:
    """How the nodes stand when there is no more to wait for. With None, see the cluster's `failures`."""
    timeout, started = run.settings().ready_timeout, time.monotonic()
    question, told = WaitQuestion(expected, 0, _awaited_stages(run, hosts.values())), started
    run.remote.progress.doing = "waiting for the nodes"
    for turn in count():
        length = _SHORT_SLICE if turn < 2 or watcher.suspects else SLICE
        question = replace(question, seconds=max(min(length, started + timeout - time.monotonic()), 0))
        seen = with_retries(run, started + timeout, partial(_slice, run, question))
        if seen is None:
            break
        stages = {name: stage_of(name, seen, expected, question.awaited) for name in seen.names(expected)}
        lost = [name for name, stage in stages.items() if stage is Stage.SILENT or not stage.registered]
        watcher.collect(lost, wait=False)
        question = replace(question, earlier=seen, given_up=tuple(sorted(watcher.hopeless)))
        now = time.monotonic()
        if now >= started + timeout or (not seen.outage and question.is_answered(seen)):
            break
        if turn == 0 or now - told >= 2 * _SHORT_SLICE:
            told = now
            line = f"{spoken(now - started)} of {spoken(timeout)}: {_standing(seen, question, stages, hosts)}"
            _tell(run, line, {*stages, *hosts.values(), *run.cluster.hosts})
        if not seen.outage:
            watcher.send(lost if turn % _TURNS_PER_READING == 0 else watcher.suspects)
    run.remote.progress.doing = ""
    return None if seen is None or seen.outage else seen


def with_retries(run: Run, deadline: float, ask: Callable[[], Answer | None]) -> Answer | None:
    """Retry while the API server is away, and say so now and then."""
    next_line = time.monotonic()

    def away(place: str) -> None:
        nonlocal next_line
        if (now := time.monotonic()) >= next_line:
            next_line, why = now + SLICE, run.cluster.failures[place].message
            _tell(run, f"{spoken(deadline - now)} left: waiting for the API server ({why})", run.cluster.failures)

    return run.cluster.retry(ask, deadline, away)


def _tell(run: Run, line: str, names: Container[str]) -> None:
    """`names` are the hosts and nodes that the line may name."""
    run.remote.progress.tell(redact(line, names))


def _slice(run: Run, question: WaitQuestion) -> Arrivals | None:
    """Once the cluster has been read, a place that fails is passed over, and tried again when all have failed."""
    cluster, earlier = run.cluster, question.earlier
    if earlier:
        cluster.start_over()
    seconds = question.seconds + PATIENCE * run.settings().probe_timeout
    seen = cluster.ask(wait_for_nodes, question, seconds=seconds)
    if seen and seen.outage:
        cluster.failures[cluster.via] = seen.outage
    elif seen is None and earlier:
        time.sleep(1)  # a refused connection takes no time
        return replace(earlier, outage=cluster.last_failure)
    return seen


def _standing(seen: Arrivals, question: WaitQuestion, stages: Mapping[str, Stage], hosts: Mapping[str, str]) -> str:
    if seen.outage:
        return f"waiting for the API server ({seen.outage.message})"
    groups: dict[str, list[str]] = {stage.value: [] for stage in Stage}
    for name, stage in stages.items():
        groups.setdefault("given up" if name in question.given_up else stage.value, []).append(hosts.get(name, name))
    missing = question.expected.count - len(stages)
    parts = [f"{label}: {some(names, 3)}" for label, names in groups.items() if names]
    return "; ".join([f"{missing} more to register", *parts] if missing > 0 else parts)

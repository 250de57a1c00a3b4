# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Waits for the nodes, tries those that are Ready, and looks at the hosts of those that fail."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from ....module_utils._checks.arrival import Clues
from ....module_utils._kube.arrival.model import Arrivals
from ....module_utils._kube.arrival.stages import Stage, stage_of
from ....module_utils._kube.arrival.use import PATIENCE, NodeReadingQuestion, NodeReadings, read_node_use
from ....module_utils._kube.snapshot import Snapshot
from ..run import Run
from .expectation import expect, spec_of
from .scene import Scene
from .smoke import try_pods
from .snapshot import take_snapshot
from .waiting import outwait, wait
from .watcher import NodeWatcher

_SMOKE_TIME = 60.0
"""What the smoke pods get at least, where a broken node has used up the deadline."""


def observe(run: Run, before: Snapshot | None, unfit: Collection[str]) -> Scene:
    expected, hosts = expect(run, before, unfit)
    scene = Scene(run.inventory.limit, expected, hosts, {name: spec_of(run, host) for name, host in hosts.items()})
    if not (expected.names or expected.count):
        return scene
    deadline, watcher = time.monotonic() + run.settings().ready_timeout, NodeWatcher(run, hosts)
    seen = wait(run, expected, hosts, watcher)
    ready = [name for name in seen.names(expected) if stage_of(name, seen, expected) is Stage.DONE] if seen else []
    failed = sorted(set(seen.names(expected)) - set(ready)) if seen else []
    watcher.send(failed)
    inspection = outwait(run, deadline, partial(_inspect, run, scene, seen, ready, failed)) if seen else None
    scene = replace(
        scene, via=run.cluster.via if inspection else "", failures=dict(run.cluster.failures), before=before
    )
    if not (seen and inspection):
        return scene

    failed += [name for name, use in inspection.nodes.items() if use.kubelet]
    watcher.send(failed)
    watcher.collect(failed, wait=True)
    clues = {
        name: replace(watcher.clues.get(name, Clues()), events=inspection.warnings.get(name, ())) for name in failed
    }
    scene = _with_smoke(run, replace(scene, seen=seen, inspection=inspection, clues=clues), ready, deadline)
    return replace(scene, after=take_snapshot(run, before) if before else None)


def _inspect(run: Run, scene: Scene, seen: Arrivals, ready: list[str], failed: list[str]) -> NodeReadings | None:
    names = {*ready, *failed}
    pods = (str(pod) for pod in seen.pods.values() if pod.node in names and not pod.ready)
    spared = tuple(name for name in ready if "node.kubelet_api" in run.settings(scene.hosts.get(name)).skip)
    question = NodeReadingQuestion(tuple(ready), (*failed, *pods), spared)
    seconds = (PATIENCE + 2) * run.settings().probe_timeout
    return run.cluster.ask("inspection_info", read_node_use, question, NodeReadings, seconds=seconds)


def _with_smoke(run: Run, scene: Scene, ready: list[str], deadline: float) -> Scene:
    settings = {name: run.settings(scene.hosts.get(name)) for name in ready}
    images = {name: each.smoke_image for name, each in settings.items() if "node.smoke" not in each.skip}
    images = {name: image for name, image in images.items() if image}
    if run.check_mode or not images:
        return replace(scene, spared=frozenset(images))
    seconds = max(deadline - time.monotonic(), min(_SMOKE_TIME, run.settings().ready_timeout))
    return replace(scene, smoke=try_pods(run, images, seconds))

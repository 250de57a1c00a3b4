# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Waits for the nodes, tries those that are Ready, and looks at the hosts of those that fail."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ....module_utils._checks.arrival import Clues
from ....module_utils._core.records import from_plain
from ....module_utils._kube.arrival.model import Arrivals, Expected
from ....module_utils._kube.arrival.smoke import Smoke
from ....module_utils._kube.arrival.stages import Stage, stage_of
from ....module_utils._kube.arrival.use import PATIENCE, NodeReadingQuestion, NodeReadings, read_node_use
from ....module_utils._kube.snapshot import Snapshot
from ..._engine.inputs import provides
from ..cluster import ClusterAccess
from ..run import Run
from .expectation import NodeSpec, expect, spec_of, unfit_hosts
from .smoke import try_pods
from .snapshot import take_snapshot
from .waiting import wait, with_retries
from .watcher import NodeWatcher

_SMOKE_TIME = 60.0
"""What the smoke pods get at least, where a broken node has used up the deadline."""


@dataclass(frozen=True)
class Observations:
    """Its mappings are by node name, unless they say otherwise."""

    limit: str
    expected: Expected
    hosts: Mapping[str, str]
    """The inventory's name of each expected node; empty with a selector."""
    specs: Mapping[str, NodeSpec] = field(default_factory=dict)
    access: ClusterAccess | None = None
    """None where no node is expected."""
    unfit: Mapping[str, Exception] = field(default_factory=dict)
    """By host: why it cannot be said what Node to expect of it."""
    seen: Arrivals | None = None
    """None where the cluster could not be read, at the start or at the end."""
    readings: NodeReadings = field(default_factory=NodeReadings)
    clues: Mapping[str, Clues] = field(default_factory=dict)
    smoke: Smoke | None = None
    spared: frozenset[str] = frozenset()
    """The nodes that got no smoke pod only because of check mode."""
    before: Snapshot | None = None
    after: Snapshot | None = None

    @property
    def subjects(self) -> dict[str, str]:
        """What the report calls each node."""
        return dict(self.hosts) or {name: name for name in sorted(self.seen.nodes if self.seen else ())}

    @property
    def node_names(self) -> tuple[str, ...]:
        """All that findings may name."""
        old = (self.before.not_ready, *self.before.ready.values()) if self.before else ()
        return (*self.expected.names, *(self.seen.nodes if self.seen else ()), *(name for some in old for name in some))


@provides
def observe(run: Run) -> Observations:
    before = from_plain(Snapshot, run.arguments["before"]) if run.arguments.get("before") else None
    unfit = {} if run.settings().node_selector and not before else unfit_hosts(run)
    expected, hosts = expect(run, before, unfit)
    specs = {name: spec_of(run, host) for name, host in hosts.items()}
    observed = Observations(run.inventory.limit, expected, hosts, specs, unfit=unfit)
    if not (expected.names or expected.count):
        return observed
    deadline, watcher = time.monotonic() + run.settings().ready_timeout, NodeWatcher(run, hosts)
    seen = wait(run, expected, hosts, watcher)
    ready = [name for name in seen.names(expected) if stage_of(name, seen, expected) is Stage.DONE] if seen else []
    failed = sorted(set(seen.names(expected)) - set(ready)) if seen else []
    watcher.send(failed)
    readings = with_retries(run, deadline, partial(_read_use, run, observed, seen, ready, failed)) if seen else None
    observed = replace(
        observed, access=replace(run.cluster.access(), via=run.cluster.via if readings else ""), before=before
    )
    if not (seen and readings):
        return observed

    failed += [name for name, use in readings.nodes.items() if use.kubelet]
    watcher.send(failed)
    watcher.collect(failed, wait=True)
    clues = {name: replace(watcher.clues.get(name, Clues()), events=readings.warnings.get(name, ())) for name in failed}
    observed = _with_smoke(run, replace(observed, seen=seen, readings=readings, clues=clues), ready, deadline)
    return replace(observed, after=take_snapshot(run, before) if before else None)


def _read_use(
    run: Run, observed: Observations, seen: Arrivals, ready: list[str], failed: list[str]
) -> NodeReadings | None:
    names = {*ready, *failed}
    pods = (str(pod) for pod in seen.pods.values() if pod.node in names and not pod.ready)
    spared = tuple(name for name in ready if "node.kubelet_api" in run.settings(observed.hosts.get(name)).skip)
    question = NodeReadingQuestion(tuple(ready), (*failed, *pods), spared)
    seconds = (PATIENCE + 2) * run.settings().probe_timeout
    return run.cluster.ask(read_node_use, question, seconds=seconds)


def _with_smoke(run: Run, observed: Observations, ready: list[str], deadline: float) -> Observations:
    settings = {name: run.settings(observed.hosts.get(name)) for name in ready}
    images = {name: each.smoke_image for name, each in settings.items() if "node.smoke" not in each.skip}
    images = {name: image for name, image in images.items() if image}
    if run.check_mode or not images:
        return replace(observed, spared=frozenset(images))
    seconds = max(deadline - time.monotonic(), min(_SMOKE_TIME, run.settings().ready_timeout))
    return replace(observed, smoke=try_pods(run, images, seconds))

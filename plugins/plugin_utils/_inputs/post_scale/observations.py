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
from ....module_utils._kube.arrival.stages import Stage, stage_of
from ....module_utils._kube.arrival.use import PATIENCE, NodeReadingQuestion, NodeReadings, read_node_use
from ....module_utils._kube.snapshot import Snapshot
from ....module_utils._kube.trial.model import Trial
from ..._engine.inputs import provides
from ..cluster import ClusterAccess
from ..pod_plugin import PodPlugin
from ..run import Run
from .expectation import NodeSpec, expect, spec_of, unfit_hosts
from .quarantine import Quarantine, is_tainted
from .snapshot import take_snapshot
from .trial import image_for, plugin_of, try_pods
from .waiting import wait, with_retries
from .watcher import NodeWatcher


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
    trial: Trial | None = None
    tried: Mapping[str, str] = field(default_factory=dict)
    """The image that the settings gave for each node of the trial."""
    plugin: PodPlugin = field(default_factory=PodPlugin)
    unasked: frozenset[str] = frozenset()
    """The nodes on which pods are tried as part of the playbook scale or of the quarantine."""
    quarantine: Quarantine = field(default_factory=Quarantine)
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
    observed = replace(observed, seen=seen, readings=readings, clues=clues)
    observed = _with_trial(run, replace(observed, quarantine=_quarantine(run, observed)), seen, ready, deadline)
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


def _quarantine(run: Run, observed: Observations) -> Quarantine:
    wanted = {name for name in observed.subjects if run.settings(observed.hosts.get(name)).quarantine}
    told = set(run.arguments.get("quarantined", ()))
    return Quarantine(wanted, {name for name, host in observed.hosts.items() if host in told}, run.check_mode)


def _with_trial(run: Run, observed: Observations, seen: Arrivals, ready: list[str], deadline: float) -> Observations:
    # With no limit and no new node, scale expects the whole cluster.
    added = set(run.arguments["workers" if observed.limit else "new"] if observed.before else ())
    unasked = frozenset(
        name
        for name in ready
        if observed.hosts.get(name) in added or (name in observed.quarantine.wanted and is_tainted(seen.nodes[name]))
    )
    may_default = not any(run.refused_settings(observed.hosts.values()))
    settings = {name: run.settings(observed.hosts.get(name)) for name in ready}
    images = {name: image_for(each, by_default=may_default and name in unasked) for name, each in settings.items()}
    images = {name: image for name, image in images.items() if image}
    if run.check_mode or not images:
        return replace(observed, spared=frozenset(images))
    networked = [name for name in images if "node.network" not in settings[name].skip]
    trial = try_pods(run, images, networked, seen.names(observed.expected), deadline - time.monotonic())
    return replace(
        observed,
        trial=trial,
        tried=images,
        plugin=plugin_of(run, seen, trial, observed.hosts),
        unasked=unasked,
    )

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""node_wait against `k8s_info` and `kubectl wait`, while nodes turn Ready on the loopback bed."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.figure import Figure
from tests.benchmarks.members import Member
from tests.lab import kubespray
from tests.lab.collection import collections_path
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.kubelets import lasting_lease, readiness
from tests.lab.process import wait_until

NODES = 500
SPAN = 20
"""Seconds over which the nodes turn Ready."""
_SELECTOR = "kubernetes.io/os=linux"
_PATIENCE = 300
_OURS, _K8S_INFO, _KUBECTL = "scaleguard", "OpenAPI-Generator", "kubectl"
"""The waiters, by their user agents."""


@dataclass(frozen=True)
class _Round:
    """By waiter."""

    done: Mapping[str, float]
    """Seconds from the first node's turning Ready to the end of the process."""
    requests: Mapping[str, int]
    last_ready: float


def figures(checkout: Path, rounds: int) -> Iterator[Figure]:
    with Cluster(audit=True) as cluster:
        cluster.stop_controller_manager()  # it would make a pod for each node, and compete for the processor
        members = [Member(number) for number in range(NODES)]
        for member in members:
            cluster.api.request("POST", "/api/v1/nodes", member.node(ready=False))
            lasting_lease(cluster, member.name)
        commands = _commands(cluster, checkout)
        runs = [_race(cluster, commands, random.Random(seed).sample(members, NODES)) for seed in range(rounds)]
    done = {waiter: [run.done[waiter] for run in runs] for waiter in commands}
    requests = {waiter: [run.requests[waiter] for run in runs] for waiter in commands}
    work = f"`node_wait`, {NODES} nodes turning Ready within {SPAN} s"
    yield Figure(work, done[_OURS], "`k8s_info` with `wait`", done[_K8S_INFO], at_most=1)
    yield Figure("the same", done[_OURS], "`kubectl wait`", done[_KUBECTL], at_most=1)
    yield Figure("its API requests", requests[_OURS], "`k8s_info`'s", requests[_K8S_INFO], at_most=0.1, unit="")
    yield Figure("its delay after the last node", [run.done[_OURS] - run.last_ready for run in runs])


def _commands(cluster: Cluster, checkout: Path) -> dict[str, list[str]]:
    """The modules run without Ansible around them, as kubectl does. Kubespray's requirements bring kubernetes.core."""
    bundle = next(kubespray.virtualenv(checkout).glob("lib/*/site-packages/ansible_collections"))
    (cluster.directory / "ansible_collections").symlink_to(bundle)
    path = f"PYTHONPATH={collections_path()}{os.pathsep}{cluster.directory}"

    def module(collection: str, name: str, **arguments: object) -> list[str]:
        file = cluster.directory / f"{name}.json"
        file.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {"kubeconfig": str(cluster.admin_conf), **arguments}}))
        return [
            "env",
            path,
            sys.executable,
            "-m",
            f"ansible_collections.{collection}.plugins.modules.{name}",
            str(file),
        ]

    wait = {"wait": True, "wait_condition": {"type": "Ready", "status": "True"}, "wait_timeout": _PATIENCE}
    kubectl = [str(cluster.bin / "kubectl"), f"--kubeconfig={cluster.admin_conf}", f"--cache-dir={cluster.directory}"]
    return {
        _OURS: module("scaleguard.kube", "node_wait", selector=_SELECTOR, count=NODES, settle_time="0"),
        _K8S_INFO: module("kubernetes.core", "k8s_info", kind="Node", label_selectors=[_SELECTOR], **wait),
        _KUBECTL: [*kubectl, "wait", "nodes", "-l", _SELECTOR, "--for=condition=Ready", f"--timeout={_PATIENCE}s"],
    }


def _race(cluster: Cluster, commands: Mapping[str, list[str]], members: Sequence[Member]) -> _Round:
    """All waiters at once, so that they see the very same changes."""
    for member in members:
        _report(cluster, member, "False")
    before = cluster.audit.requests_by_agent()

    def requests() -> Counter[str]:
        return cluster.audit.requests_by_agent() - before

    with ThreadPoolExecutor(len(commands)) as pool:
        ends = {waiter: pool.submit(_end_of, command) for waiter, command in commands.items()}
        wait_until(lambda: requests().keys() >= ends.keys() or any(end.done() for end in ends.values()), "the waiters")
        time.sleep(3)  # for their first lists
        start = time.monotonic()
        for number, member in enumerate(members):
            time.sleep(max(0, start + SPAN * number / len(members) - time.monotonic()))
            _report(cluster, member, "True")
        last_ready = time.monotonic() - start
        return _Round({waiter: end.result() - start for waiter, end in ends.items()}, requests(), last_ready)


def _report(cluster: Cluster, member: Member, ready: str) -> None:
    cluster.api.request("PATCH", f"/api/v1/nodes/{member.name}/status", {"status": readiness(ready)})


def _end_of(command: list[str]) -> float:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.monotonic()

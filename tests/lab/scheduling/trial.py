"""One generated cluster: what remove.capacity says, and what the real scheduler then does."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tests.lab import workloads
from tests.lab.collection import collections_path
from tests.lab.loopback.cluster import Cluster
from tests.lab.process import wait_until
from tests.lab.scheduling.generator import DRIVER, NAMESPACES, PRIORITIES, App, Generated
from tests.lab.workloads import Object

_QUIET = 2.5
"""Seconds without a change after which a pod is taken to stay Pending. The scheduler retries after one."""
_CSI_NODES = "/apis/storage.k8s.io/v1/csinodes"


@dataclass(frozen=True)
class Trial:
    said: frozenset[tuple[str, str, str]]
    """The status, cause and subject of each finding about a workload."""
    pending: frozenset[str]
    """The workloads of which a pod got no node."""
    preempted: bool

    @property
    def verdict(self) -> str:
        return next((each for each in ("fail", "unknown", "warn") if each in {said[0] for said in self.said}), "pass")

    @property
    def happened(self) -> str:
        return "a pod stays Pending" if self.pending else "pods are preempted" if self.preempted else "all are placed"

    @property
    def is_false_fail(self) -> bool:
        """Where pods lack room only together, any of them may be the one that stays."""
        alone = {subject for status, cause, subject in self.said if (status, cause) == ("fail", "no_node")}
        return self.verdict == "fail" and not (self.pending and alone <= self.pending)

    @property
    def is_miss(self) -> bool:
        """A workload that fails alone does not excuse another that stays Pending without a finding."""
        alone = {subject for _status, cause, subject in self.said if cause == "no_node"}
        is_certain = all(cause in ("", "no_node") for _status, cause, _subject in self.said)
        return is_certain and (self.preempted or not self.pending <= alone)


class Bed:
    """The test takes the controllers' part, so that a cluster is exactly as it was generated."""

    def __init__(self, cluster: Cluster, api: Any) -> None:
        self._request, self._api = cluster.api.request, api
        cluster.stop_controller_manager()
        for name, labels in NAMESPACES.items():
            self._request("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
            self._request("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})
        for name, value in PRIORITIES.items():
            body = {"metadata": {"name": name}, "value": value}
            self._request("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", body)

    def try_out(self, generated: Generated) -> Trial:
        with ExitStack() as cleanup:
            self._create(generated, cleanup)
            said = self._ask(generated.leaving)
            before = len(self._pods())
            for name in generated.leaving:
                self._request("DELETE", f"/api/v1/nodes/{name}")
            moving = [(app, number) for app in generated.apps for number in range(len(app.nodes))]
            moving = [(app, number) for app, number in moving if app.nodes[number] in generated.leaving]
            for app, number in moving:
                self._request("DELETE", f"/api/v1/namespaces/{app.namespace}/pods/{app.name}-{number}")
            time.sleep(0.3)  # the scheduler learns of Nodes and of pods by separate watches
            for app, number in moving:
                self._create_pod(app, f"{app.name}-{number}-next", "")
            pods = self._settled()
            ready = {n["metadata"]["name"] for n in generated.nodes if n["status"]["conditions"][0]["status"] == "True"}
            new = (pod for pod in pods if pod["metadata"]["name"].endswith("-next"))
            waiting = (pod["metadata"] for pod in new if pod["spec"].get("nodeName") not in ready)
            pending = {f"{each['namespace']}/{each['labels']['app']}" for each in waiting}
            # A replacement may itself be preempted, and its controller would make another.
            names = {pod["metadata"]["name"] for pod in pods}
            pending |= {f"{app.namespace}/{app.name}" for app, n in moving if f"{app.name}-{n}-next" not in names}
            return Trial(said, frozenset(pending), len(pods) < before)

    def _create(self, generated: Generated, cleanup: ExitStack) -> None:
        cleanup.callback(self._clear)
        for node in generated.nodes:
            name = self._request("POST", "/api/v1/nodes", node)["metadata"]["name"]
            self._request("PATCH", f"/api/v1/nodes/{name}", {"spec": node["spec"]})  # admission has added a taint
            limit = {"allocatable": {"count": generated.volume_limits[name]}} if name in generated.volume_limits else {}
            drivers = [{"name": DRIVER, "nodeID": name, **limit}]
            self._request("POST", _CSI_NODES, {"metadata": {"name": name}, "spec": {"drivers": drivers}})
        for namespace, item in generated.volumes:
            path = f"namespaces/{namespace}/persistentvolumeclaims" if namespace else "persistentvolumes"
            item["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
            name = self._request("POST", f"/api/v1/{path}", item)["metadata"]["name"]
            self._request("PATCH", f"/api/v1/{path}/{name}/status", {"status": {"phase": "Bound"}})
        for app in generated.apps:
            owner = workloads.controller("ReplicaSet", app.name, app.spec, len(app.nodes))
            self._request("POST", f"/apis/apps/v1/namespaces/{app.namespace}/replicasets", owner)
            for number, place in enumerate(app.nodes):
                self._create_pod(app, f"{app.name}-{number}", place)

    def _create_pod(self, app: App, name: str, node: str) -> None:
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app.name, "uid": app.name, "controller": True}
        pod = workloads.pod(name, {**app.spec, "nodeName": node}, labels={"app": app.name}, ownerReferences=[owner])
        self._request("POST", f"/api/v1/namespaces/{app.namespace}/pods", pod)

    def _ask(self, leaving: list[str]) -> frozenset[tuple[str, str, str]]:
        reading, model = (_plugin(f"module_utils._kube.removal.{name}") for name in ("reading", "model"))
        state = reading.read_removal(self._api, model.RemovalQuestion(tuple(leaving), ("volumes", "placements")))
        assert not state.unread, state.unread
        own = _plugin("plugin_utils._inputs.pre_remove.cluster").Leaving(state.nodes[0], state.pods)
        findings = _plugin("plugin_utils._checks.remove.capacity").capacity(own, state.placements, state.volumes)
        return frozenset((each.status.value, each.cause, each.subject) for each in findings)

    def _settled(self) -> list[Object]:
        pods: list[Object] = []
        since = time.monotonic()

        def is_quiet() -> bool:
            nonlocal pods, since
            before, pods = _places(pods), self._pods()
            waiting = [pod["status"] for pod in pods if not pod["spec"].get("nodeName")]
            if _places(pods) != before or any("conditions" not in each for each in waiting):
                since = time.monotonic()
            return not waiting or time.monotonic() > since + _QUIET

        wait_until(is_quiet, "the scheduler", interval=0.2)
        return pods

    def _pods(self) -> list[Object]:
        return [pod for name in NAMESPACES for pod in self._request("GET", f"/api/v1/namespaces/{name}/pods")["items"]]

    def _clear(self) -> None:
        for name in NAMESPACES:
            self._request("DELETE", f"/api/v1/namespaces/{name}/pods")
            self._request("DELETE", f"/apis/apps/v1/namespaces/{name}/replicasets")
        self._request("DELETE", "/api/v1/nodes")
        self._request("DELETE", _CSI_NODES)


@contextmanager
def bed() -> Iterator[Bed]:
    connect = _plugin("module_utils._kube.kubectl").through_kubectl
    with (
        Cluster() as cluster,
        cluster.scheduler(),
        connect(str(cluster.bin / "kubectl"), str(cluster.admin_conf), 30) as api,
    ):
        yield Bed(cluster, api)


def _places(pods: list[Object]) -> dict[str, str]:
    return {pod["metadata"]["uid"]: pod["spec"].get("nodeName", "") for pod in pods}


def _plugin(name: str) -> Any:
    if str(collections_path()) not in sys.path:
        sys.path.append(str(collections_path()))
    return import_module(f"ansible_collections.scaleguard.kube.plugins.{name}")

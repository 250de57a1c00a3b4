"""Does to pods' status what the kubelets of Ready nodes would do, on a bed that has none."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tests.lab.loopback.api import ApiError, Object
from tests.lab.loopback.cluster import Cluster

NEVER_READY = "scaleguard.test/never-ready"
"""A pod with this label, or on a Node with it, runs and does not become Ready."""


@contextmanager
def pod_runner(cluster: Cluster) -> Iterator[None]:
    stop = threading.Event()

    def work() -> None:
        while not stop.wait(0.2):
            nodes = {node["metadata"]["name"]: node for node in cluster.api.get("/api/v1/nodes")["items"]}
            for pod in cluster.api.get("/api/v1/pods")["items"]:
                node = nodes.get(pod["spec"].get("nodeName"))
                if node and node["status"]["conditions"][0]["status"] == "True":
                    with suppress(ApiError):  # it may have gone meanwhile
                        _step(cluster, pod, node)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _step(cluster: Cluster, pod: Object, node: Object) -> None:
    metadata = pod["metadata"]
    path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
    if metadata.get("deletionGracePeriodSeconds"):
        cluster.api.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
    elif pod["status"]["phase"] == "Pending":
        is_ready = NEVER_READY not in {**metadata.get("labels", {}), **node["metadata"]["labels"]}
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(is_ready)}]}
        cluster.api.request("PATCH", f"{path}/status", {"status": status})

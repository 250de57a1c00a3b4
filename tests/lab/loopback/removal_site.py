"""A site from which nodes can be removed: the loopback cluster with a real scheduler, workloads and an inventory.

Its hosts are all this machine, reached by the local connection, and its kubespray is the stand-in of tests/fixtures.
"""

from __future__ import annotations

import json
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tests.lab.loopback.api import Object
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.kubelets import readiness
from tests.lab.playbook import run_playbook
from tests.lab.process import Result, wait_until
from tests.lab.reports import Report
from tests.lab.state import STAND_IN
from tests.lab.workloads import budgets_last

DEAD = {"ansible_connection": "ssh", "ansible_host": "127.0.0.1"}
"""With an `ansible_port` that is reserved and refuses, the variables of a host that does not answer."""


class RemovalSite:
    def __init__(self, cluster: Cluster, directory: Path) -> None:
        self.cluster, self.directory, self.namespace = cluster, directory, f"shop-{uuid.uuid4().hex[:4]}"
        self.groups: dict[str, list[str]] = {"kube_control_plane": ["cp1"], "kube_node": []}
        self.hosts: dict[str, dict[str, object]] = {"cp1": {}}
        self.variables: dict[str, object] = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "bin_dir": str(cluster.bin),
            "kube_config_dir": str(cluster.directory),
            "stand_in_etcd_url": cluster.etcd_url,
            "scaleguard_report_dir": str(directory / "reports"),
        }
        self.checkout = STAND_IN
        self._made: list[Object] = []
        self.cluster.api.request("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        account = f"/api/v1/namespaces/{self.namespace}/serviceaccounts/default"
        wait_until(lambda: self.cluster.api.answers(account), "the namespace's service account")

    def add_worker(
        self, name: str, *, cpu: str = "4", labels: Mapping[str, str] | None = None, address: str = ""
    ) -> None:
        """A host of the inventory, and its Node."""
        self.hosts[name] = {}
        self.groups["kube_node"].append(name)
        resources = {"cpu": cpu, "memory": "8Gi", "pods": "110"}
        addresses = [{"type": "InternalIP", "address": address}] if address else []
        status = {"allocatable": resources, "capacity": resources, "addresses": addresses}
        self.cluster.register_node(name, labels=labels, status=status)
        wait_until(lambda: not self.cluster.api.get(f"/api/v1/nodes/{name}")["spec"].get("taints"), f"{name}'s taints")

    def lose_kubelet(self, name: str) -> None:
        """As the node controller marks a node that has stopped reporting, and its pods."""
        self.cluster.api.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": readiness("Unknown")})
        for pod in self.pods(f"spec.nodeName={name}"):
            path = f"/api/v1/namespaces/{self.namespace}/pods/{pod['metadata']['name']}/status"
            self.cluster.api.request("PATCH", path, {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})

    def deploy(self, *objects: Object, on: str = "") -> None:
        """Wait until their pods run. With `on`, those go to that node, as every other is cordoned meanwhile."""
        others = [name for name in self.groups["kube_node"] if on and name != on]
        self._cordon(others, is_cordoned=True)
        for part in budgets_last(objects):
            self._made += part
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": part})
            self.cluster.kubectl("apply", f"--namespace={self.namespace}", "--filename=-", stdin=listed)
            self.settle()
        self._cordon(others, is_cordoned=False)

    def settle(self) -> None:
        specs = ((each.get("spec", {}), each["kind"] in ("Pod", "Job")) for each in self._made)
        wanted = sum(spec.get("replicas", spec.get("parallelism", is_one)) for spec, is_one in specs)

        def is_settled() -> bool:
            pods = self.pods()
            budgets = self.cluster.api.get(f"/apis/policy/v1/namespaces/{self.namespace}/poddisruptionbudgets")["items"]
            ready = [pod for pod in pods if pod["status"].get("conditions", [{}])[0].get("status") == "True"]
            healthy = [pod["metadata"]["labels"]["app"] for pod in ready]
            counted = (
                "observedGeneration" in each["status"]
                and each["status"]["currentHealthy"] == healthy.count(each["spec"]["selector"]["matchLabels"]["app"])
                for each in budgets
            )
            return len(pods) >= wanted and all(pod["status"]["phase"] != "Pending" for pod in pods) and all(counted)

        wait_until(is_settled, "the pods to run", 60, 0.1)

    def pods(self, selector: str = "") -> list[Object]:
        return list(self.cluster.api.get(f"/api/v1/namespaces/{self.namespace}/pods?fieldSelector={selector}")["items"])

    def run(
        self, playbook: str | Path, *arguments: str | Path, env: Mapping[str, str] | None = None, **options: Any
    ) -> Result:
        children = {group: {"hosts": dict.fromkeys(hosts)} for group, hosts in self.groups.items()}
        inventory = {"all": {"hosts": self.hosts, "vars": self.variables, "children": children}}
        (self.directory / "inventory.yml").write_text(yaml.safe_dump(inventory, sort_keys=False))
        settings = {
            "ANSIBLE_CONFIG": str(self.checkout / "ansible.cfg"),
            "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(self.directory / "facts"),
        }
        options = {"cwd": self.directory, "env": settings | dict(env or {}), **options}
        return run_playbook("-i", self.directory / "inventory.yml", playbook, *arguments, **options)

    def pre_remove(self, node: str, *arguments: str | Path, **options: Any) -> tuple[Result, Report]:
        return self._with_report("pre_remove", "-e", f"node={node}", *arguments, **options)

    def remove_node(self, node: str, *arguments: str | Path, **options: Any) -> tuple[Result, Report]:
        return self._with_report("remove_node", "-e", f"node={node} skip_confirmation=true", *arguments, **options)

    def clear(self) -> None:
        """The namespace stays, empty, as its deletion would take seconds."""
        if self._made:
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": self._made})
            options = (f"--namespace={self.namespace}", "--wait=false", "--ignore-not-found", "--filename=-")
            self.cluster.kubectl("delete", *options, stdin=listed)
        self.cluster.api.request("DELETE", "/api/v1/nodes")
        for kind in ("replicasets", "statefulsets"):
            self.cluster.api.request("DELETE", f"/apis/apps/v1/namespaces/{self.namespace}/{kind}")
        for pod in self.cluster.api.get("/api/v1/pods")["items"]:
            namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
            if pod["metadata"].get("finalizers"):
                self.cluster.kubectl("patch", "pod", "-n", namespace, name, '-p={"metadata":{"finalizers":null}}')
        for namespace in (self.namespace, "kube-system"):
            self.cluster.api.request("DELETE", f"/api/v1/namespaces/{namespace}/pods", {"gracePeriodSeconds": 0})

    def _with_report(self, stage: str, *arguments: str | Path, **options: Any) -> tuple[Result, Report]:
        run = self.run(f"scaleguard.kube.{stage}", *arguments, **options)
        path = self.directory / f"reports/{stage}.json"
        if not path.exists():
            raise RuntimeError(f"{stage} wrote no report:\n{run.output}")
        return run, Report.read(path)

    def _cordon(self, names: list[str], *, is_cordoned: bool) -> None:
        def is_tainted(name: str) -> bool:
            taints = self.cluster.api.get(f"/api/v1/nodes/{name}")["spec"].get("taints", ())
            return any(each["key"] == "node.kubernetes.io/unschedulable" for each in taints)

        for name in names:
            self.cluster.api.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": is_cordoned}})
        wait_until(lambda: all(is_tainted(name) == is_cordoned for name in names), "the cordons")

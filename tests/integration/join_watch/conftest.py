"""A cluster of these tests' own, as they install CRDs, and a watcher that has exactly the shipped rights."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.lab import alert_rules, autoscalers
from tests.lab.loopback.api import Object
from tests.lab.loopback.cluster import Cluster
from tests.lab.playbook import run_playbook
from tests.lab.process import Result
from tests.lab.reports import Report

ACCOUNT = "/api/v1/namespaces/kube-system/serviceaccounts/scaleguard-join-watch"


@dataclass
class Watched:
    cluster: Cluster
    kubeconfig: Path

    def path(self, item: Object) -> str:
        scope = f"/namespaces/{autoscalers.NAMESPACE}" if "namespace" in item["metadata"] else ""
        return f"/apis/{item['apiVersion']}{scope}/{item['kind'].lower()}s/{item['metadata']['name']}"

    def create(self, *items: Object) -> None:
        for item in items:
            self.cluster.api.request("POST", self.path(item).rpartition("/")[0], item)
            if item.get("status"):
                self.cluster.api.request("PATCH", f"{self.path(item)}/status", {"status": item["status"]})

    def run(self, directory: Path, *arguments: str | Path, **settings: object) -> tuple[Result, Report]:
        """The playbook, with the settings in a file as the example service has them."""
        usual = {
            "kubeconfig": str(self.kubeconfig),
            "report_dir": ".",
            "metrics_file": "prod.prom",
            "probe_timeout": 60,
        }
        variables = {f"scaleguard_{name}": value for name, value in (usual | settings).items()}
        (directory / "settings.yml").write_text(yaml.safe_dump(variables))
        run = run_playbook("scaleguard.kube.join_watch", "-e", "@settings.yml", *arguments, cwd=directory)
        assert (directory / "join_watch.json").exists(), run.output
        return run, Report.read(directory / "join_watch.json")


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    with Cluster() as cluster:
        cluster.kubectl("apply", "--filename", str(alert_rules.FILES / "rbac.yml"))
        token = cluster.api.request("POST", f"{ACCOUNT}/token", {"spec": {}})["status"]["token"]
        config = yaml.safe_load(cluster.admin_conf.read_text())
        config["users"][0]["user"] = {"token": token}
        kubeconfig = tmp_path_factory.mktemp("watcher") / "kubeconfig"
        kubeconfig.write_text(yaml.safe_dump(config))
        yield Watched(cluster, kubeconfig)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""pre_remove for one worker: against pre_scale in the host lab, and in the largest cluster that Kubernetes supports."""

from __future__ import annotations

import json
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.benchmarks.figure import Figure
from tests.benchmarks.lab_runs import PRE_SCALE, seconds
from tests.benchmarks.members import Member
from tests.benchmarks.usage import peak_memory, with_processor_time
from tests.lab import kubespray, workloads
from tests.lab.artifacts.scripted import Answer
from tests.lab.departure import Departure, join_quickly
from tests.lab.hosts import Lab
from tests.lab.loopback.api import Object
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.front import front, relayed
from tests.lab.loopback.mirror import Request
from tests.lab.loopback.pod_runner import pod_runner
from tests.lab.loopback.removal_site import RemovalSite

NODES, PODS = 5000, 150_000
_MOVING = 30
_MODULES = "module-python"


def in_lab(lab: Lab, rounds: int) -> Iterator[Figure]:
    with lab.new_host() as host, lab.new_host() as new, tempfile.TemporaryDirectory() as scratch:
        join_quickly(lab, host)
        old = Departure(lab, host, lab.control_plane, host.name)
        old.deploy(workloads.deployment("web", old.spec(), 5), workloads.budget("web", "web", maxUnavailable=5))
        inventory = lab.write_inventory(Path(scratch, "inventory"), [host])

        def pre_remove() -> float:
            arguments = ("-i", inventory, "-b", "scaleguard.kube.pre_remove", "-e", f"node={host.name}")
            run = lab.playbook(*arguments, home=Path(scratch))
            if run.exit_code:
                raise SystemExit(f"pre_remove did not pass:\n{run.output}")
            return run.seconds

        pairs = [
            (with_processor_time(pre_remove), with_processor_time(lambda: seconds(lab, [new], PRE_SCALE)))
            for _round in range(rounds)
        ]
        old.clear()
    for index, work in enumerate(("`pre_remove`, 1 worker with 5 pods", "its processor time on the controller")):
        ours, theirs = ([costs[index] for costs in side] for side in zip(*pairs, strict=True))
        yield Figure(work, ours, "`pre_scale`, 1 new host", theirs, at_most=None if index else 1.5)


def on_loopback(checkout: Path, _rounds: int) -> Iterator[Figure]:
    """The leaving node and its pods are in a real cluster. A server in front of that adds the others to its lists."""
    with Cluster() as cluster, tempfile.TemporaryDirectory() as scratch:
        site = RemovalSite(cluster, Path(scratch))
        with cluster.scheduler(), pod_runner(cluster):
            site.add_worker("leaving", cpu="16")
            specs = {f"app-{number}": _spec(f"app-{number}", number) for number in range(_MOVING)}
            site.deploy(*(workloads.deployment(name, spec) for name, spec in specs.items()))
        lists = _Lists(cluster, site.pods()[0])
        with front(cluster, lists.answer, site.directory / "front") as admin_conf:
            site.checkout, site.groups["etcd"] = checkout, ["cp1"]
            site.variables |= {"kube_config_dir": str(admin_conf.parent), "kube_pods_subnet": "10.128.0.0/9"}
            for member in map(Member, range(NODES - 1)):
                site.hosts[member.name] = {}
                site.groups["kube_node"].append(member.name)
            costs, peaks = [], []
            # Under this name the modules can be told from Ansible and from this program.
            site.variables["ansible_python_interpreter"] = str(site.directory / _MODULES)
            (site.directory / _MODULES).symlink_to(sys.executable)

            def work() -> float:
                run, report = site.pre_remove("leaving", venv=kubespray.virtualenv(checkout), timeout=1800)
                if run.exit_code or report.statuses("remove.capacity") != {"pass"} or lists.served < PODS - _MOVING:
                    raise SystemExit(f"pre_remove did not pass, or read only {lists.served} pods:\n{run.output}")
                return run.seconds

            def measured() -> None:
                peaks.append(peak_memory("ansible-playbook", lambda: costs.append(with_processor_time(work))))

            peaks.append(peak_memory(_MODULES, measured))
    size = f"{NODES:,} nodes in the inventory and the cluster, {PODS:,} pods"
    yield Figure(f"`pre_remove`, 1 worker with {_MOVING} pods, {size}, once", [costs[0][0]])
    yield Figure("its processor time", [costs[0][1]])
    for place, peak in zip(("the controller", "the control-plane host, without kubectl"), peaks, strict=True):
        yield Figure(f"its peak memory on {place}", [peak / 10**6], at_most=500, unit="MB")


class _Lists:
    def __init__(self, cluster: Cluster, model: Object) -> None:
        self._cluster, self.served, self._lock = cluster, 0, threading.Lock()
        """`served` counts the pods."""
        fields = cluster.api.get(
            f"/api/v1/namespaces/{model['metadata']['namespace']}/pods/{model['metadata']['name']}"
        )
        self._model = json.dumps({**fields, "spec": {**fields["spec"], "nodeName": "NODE"}}).replace(
            json.dumps(model["metadata"]["labels"]["app"]), '"APP"'
        )

    def answer(self, request: Request) -> Answer:
        url = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        kinds = {"/api/v1/nodes": (NODES - 1, self._node), "/api/v1/pods": (PODS - _MOVING, self._pod)}
        if url.path not in kinds or "fieldSelector" in query:
            return relayed(self._cluster, request)
        (total, make), start = kinds[url.path], int(query.get("continue", 0))
        end = min(start + int(query["limit"]), total)
        real = [] if start else map(json.dumps, self._cluster.api.get(url.path)["items"])
        metadata = json.dumps({"continue": str(end) if end < total else ""})
        items = ",".join((*real, *map(make, range(start, end))))
        return Answer(200, f'{{"metadata": {metadata}, "items": [{items}]}}'.encode())

    def _node(self, number: int) -> str:
        return json.dumps(Member(number).node())

    def _pod(self, number: int) -> str:
        with self._lock:
            self.served += 1
        return self._model.replace('"NODE"', f'"node-{number % (NODES - 1)}"').replace('"APP"', f'"app-{number // 50}"')


def _spec(name: str, number: int) -> Object:
    """With its status and the fields that the API server adds, such a pod is about 6 kB of JSON."""
    environment = [{"name": f"SETTING_{each}", "value": "x" * 30} for each in range(20)]
    spread = {**workloads.pod_term(name), "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    rules: Object = {"affinity": workloads.apart(name), "topologySpreadConstraints": [spread]}
    return workloads.pod_spec(cpu=f"{100 + number}m", container={"env": environment}, **rules)

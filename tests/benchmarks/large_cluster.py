# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""pre_scale and post_scale beside thousands of old hosts, with real kubespray on the loopback bed."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tests.benchmarks.figure import Figure
from tests.benchmarks.members import Member
from tests.benchmarks.usage import peak_memory, with_processor_time
from tests.lab import kubespray
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.kubelets import lasting_lease
from tests.lab.loopback.site import Site, ready_site
from tests.lab.process import Result
from tests.lab.reports import Report

SMALL, MEDIUM, LARGE = 5, 500, 5000
_NEW = "worker6"
_LIMIT = ("--limit", _NEW)
# The others would make a pod for each Node, and compete for the processor.
_CONTROLLERS = "--controllers=bootstrapsigner,tokencleaner,csrapproving,csrsigning"
# Where this group is declared, scale.yml wants the cached facts of every member, so pre_scale reads them all.
_GROUPS = "[k8s_cluster:children]\nkube_control_plane\nkube_node\n"


def figures(checkout: Path, rounds: int) -> Iterator[Figure]:
    with _site(checkout, SMALL) as small, _site(checkout, LARGE) as large:
        sides = partial(_passing, large, checkout, *_LIMIT), partial(_passing, small, checkout, *_LIMIT)
        limited, unlimited = sides[0], partial(_passing, large, checkout)
        ours, theirs, whole = zip(*([side() for side in (*sides, unlimited)] for _round in range(rounds)), strict=True)
        work = f"`pre_scale`, 1 new host, {LARGE:,} in the inventory and the cluster"
        yield Figure(work, ours, f"{SMALL} in each", theirs, at_most=3)
        yield _memory(limited, at_most=500)
        yield Figure("the same without `--limit`", whole, "with it", ours, at_most=3)
        yield _memory(unlimited, at_most=500)


def afterwards(checkout: Path, rounds: int) -> Iterator[Figure]:
    with _site(checkout, MEDIUM) as site:
        del site.workers[_NEW]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(_in_service, site.cluster), site.workers))
        # These Nodes have no kubelet and no pods.
        site.variables["scaleguard_skip"] = ["node.agents", "node.kubelet_api"]

        def post_scale() -> float:
            arguments, options = _invocation(site, checkout)
            run = site.run("scaleguard.kube.post_scale", *arguments, **options)
            if run.exit_code or len(Report.read(site.directory / "reports/post_scale.json").hosts) != MEDIUM:
                raise SystemExit(f"post_scale did not pass:\n{run.output}")
            return run.seconds

        used = [with_processor_time(post_scale)[1] for _round in range(rounds)]
        yield Figure(f"`post_scale` without `--limit`, {MEDIUM} workers, processor time", used, at_most=15)
        yield _memory(post_scale, at_most=300)


def _in_service(cluster: Cluster, node: str) -> None:
    """As its kubelet and the node controller would leave it."""
    lasting_lease(cluster, node)
    cluster.api.request("PATCH", f"/api/v1/nodes/{node}", {"spec": {"taints": None}})


def _memory(work: Callable[[], object], at_most: int) -> Figure:
    return Figure("its peak memory, once", [peak_memory("ansible-playbook", work) / 10**6], at_most=at_most, unit="MB")


@contextmanager
def _site(checkout: Path, size: int) -> Iterator[Site]:
    with Cluster() as cluster, tempfile.TemporaryDirectory() as scratch, ready_site(cluster, Path(scratch)) as site:
        cluster.start_controller_manager(_CONTROLLERS)
        site.variables |= {
            "scaleguard_kubespray_dir": str(checkout),
            "kube_network_plugin": "cni",
            "etcd_deployment_type": "kubeadm",
            "kube_pods_subnet": "10.128.0.0/9",
        }
        site.workers = {_NEW: {"bin_dir": str(cluster.bin)}}  # kubespray looks there for the control plane's kubeadm
        (site.directory / "groups.ini").write_text(_GROUPS)
        (site.directory / "facts").mkdir()
        (site.directory / "facts/cp1").write_text(json.dumps(_at(cluster.address)))
        _stock(site, _pre_scale(site, checkout, *_LIMIT)[1])
        _populate(site, [Member(number) for number in range(size)])
        yield site


def _at(address: str) -> dict[str, object]:
    return {"ansible_default_ipv4": {"address": address}, "main_ip": address, "main_access_ip": address}


def _stock(site: Site, report: Report) -> None:
    """The site has the stand-in's artifacts. Real kubespray asks for others."""
    for finding in report.of("artifact.file", "fail"):
        site.mirror.put(urlsplit(finding["evidence"]["url"]).path)
    for finding in report.of("artifact.image", "fail"):
        site.shelf.push(finding["evidence"]["reference"].partition("/")[2], "amd64", "arm64")


def _populate(site: Site, members: list[Member]) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda member: site.cluster.api.request("POST", "/api/v1/nodes", member.node()), members))
    for member in members:
        site.workers[member.name] = {"ansible_host": member.address, "ip": member.address}
        (site.directory / "facts" / member.name).write_text(json.dumps(member.facts(), indent=4))


def _invocation(site: Site, checkout: Path) -> tuple[tuple[str | Path, ...], dict[str, Any]]:
    env = {
        "ANSIBLE_CONFIG": str(checkout / "ansible.cfg"),
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(site.directory / "facts"),
    }
    options = {"env": env, "venv": kubespray.virtualenv(checkout), "cwd": checkout, "timeout": 900}
    # The new host is this machine. If that has no systemd, the rehearsal would end early.
    return ("-i", site.directory / "groups.ini", "-e", "ansible_service_mgr=systemd"), options


def _pre_scale(site: Site, checkout: Path, *limit: str) -> tuple[Result, Report]:
    arguments, options = _invocation(site, checkout)
    return site.pre_scale(*arguments, *limit, **options)


def _passing(site: Site, checkout: Path, *limit: str) -> float:
    run, report = _pre_scale(site, checkout, *limit)
    if report.verdict == "fail":
        raise SystemExit(f"pre_scale did not pass:\n{run.output}")
    return run.seconds

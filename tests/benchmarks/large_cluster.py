# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""pre_scale for one new host beside thousands of old ones, with real kubespray on the loopback bed."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.benchmarks.figure import Figure
from tests.benchmarks.members import Member
from tests.benchmarks.memory import peak_memory
from tests.lab import kubespray
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.site import Site, ready_site
from tests.lab.process import Result
from tests.lab.reports import Report

SMALL, LARGE = 5, 5000
_NEW = "worker6"
# The others would make a pod for each Node, and compete for the processor.
_CONTROLLERS = "--controllers=bootstrapsigner,tokencleaner,csrapproving,csrsigning"
# Where this group is declared, scale.yml wants the cached facts of every member, so pre_scale reads them all.
_GROUPS = "[k8s_cluster:children]\nkube_control_plane\nkube_node\n"


def figures(checkout: Path, rounds: int) -> Iterator[Figure]:
    with _site(checkout, SMALL) as small, _site(checkout, LARGE) as large:
        pairs = [(_passing(large, checkout).seconds, _passing(small, checkout).seconds) for _round in range(rounds)]
        ours, theirs = zip(*pairs, strict=True)
        work = f"`pre_scale`, 1 new host, {LARGE:,} in the inventory and the cluster"
        yield Figure(work, ours, f"{SMALL} in each", theirs, at_most=3)
        megabytes = peak_memory("ansible-playbook", lambda: _passing(large, checkout)) / 10**6
        yield Figure("its peak memory, once", [megabytes], at_most=500, unit="MB")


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
        site.workers = {_NEW: {}}
        (site.directory / "groups.ini").write_text(_GROUPS)
        (site.directory / "facts").mkdir()
        (site.directory / "facts/cp1").write_text(json.dumps(_at(cluster.address)))
        _stock(site, _run(site, checkout)[1])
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
        site.workers[member.name] = {"ansible_host": member.address}
        (site.directory / "facts" / member.name).write_text(json.dumps(member.facts(), indent=4))


def _run(site: Site, checkout: Path) -> tuple[Result, Report]:
    env = {
        "ANSIBLE_CONFIG": str(checkout / "ansible.cfg"),
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(site.directory / "facts"),
    }
    arguments = ("-i", site.directory / "groups.ini", "--limit", _NEW)
    return site.pre_scale(*arguments, env=env, venv=kubespray.virtualenv(checkout), cwd=checkout)


def _passing(site: Site, checkout: Path) -> Result:
    run, report = _run(site, checkout)
    if report.verdict == "fail":
        raise SystemExit(f"pre_scale did not pass:\n{run.output}")
    return run

"""pre_remove with each release of real kubespray and its own Ansible, on the loopback bed. No task of theirs runs."""

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.checkout import find_kubespray
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.removal import MemberSearch, Removal
from tests.lab.kubespray import export, virtualenv
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.pod_runner import pod_runner
from tests.lab.loopback.removal_site import RemovalSite
from tests.lab.workloads import deployment, pod_spec

ROOT = ("remove.access", "warn", "become")
# By peer URL; by substring; fails without a member; asks for the Node `node`; and does so even with an address.
SEARCHES = {
    "v2.24.3": (False, True, False, True, False),
    "v2.25.1": (False, True, False, True, False),
    "v2.26.1": (False, False, False, True, False),
    "v2.27.1": (False, False, True, True, False),
    "v2.28.1": (False, False, True, True, True),
    "v2.29.1": (True, False, True, False, False),
    "v2.30.0": (True, False, True, False, False),
    "v2.31.0": (True, False, False, False, False),
    "master": (True, False, False, False, False),
}
RUN = ("v2.25.1", "v2.27.1", "v2.28.1", "v2.31.0", "master")


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as running, running.scheduler(), pod_runner(running):
        yield running


@pytest.fixture
def site(cluster, tmp_path):
    site = RemovalSite(cluster, tmp_path)
    for name in ("w1", "w2"):
        site.add_worker(name)
    site.groups |= {"etcd": ["cp1"], "k8s_cluster": ["cp1", "w1", "w2"]}
    site.deploy(deployment("web", pod_spec()), on="w2")
    yield site
    site.clear()


def pre_remove(site, release, *arguments):
    site.checkout = export(release)
    return site.pre_remove("w2", *arguments, venv=virtualenv(site.checkout))


@pytest.mark.parametrize("release", SEARCHES)
def test_each_release_is_told_by_its_tasks(release):
    removal = Removal(find_kubespray(str(export(release))))
    assert removal.member_search == MemberSearch(*SEARCHES[release], removes_events_member=False)
    assert removal.gathered_groups == ("k8s_cluster", "etcd", "calico_rr")


@pytest.mark.parametrize("release", RUN)
def test_a_worker_passes_whether_it_is_reset_or_not(site, release):
    run, report = pre_remove(site, release)
    assert report.problems <= {ROOT}, run.output
    assert report.of("kubespray.rehearsal", "pass")[0]["evidence"]["certain"] > 30

    site.lose_kubelet("w2")
    run, report = pre_remove(site, release, "-e", "reset_nodes=false allow_ungraceful_removal=true")
    assert report.problems == {("remove.drain", "warn", "dead_node")}, run.output
    assert report.statuses("kubespray.rehearsal") == {"pass"}


def test_the_rehearsal_finds_what_stops_the_playbook(site):
    site.groups["etcd"].append("w1")
    site.variables["drain_retry_delay_seconds"] = "{{ absent }}"

    run, report = pre_remove(site, "v2.31.0")

    assert ("kubespray.rehearsal", "fail", "assertion") in report.problems, run.output
    assert 'remove-node.yml would stop at "Stop if even number of etcd hosts"' in run.stdout
    assert "absent, which is not set" in run.stdout


def test_minutes_in_drain_timeout_are_cut_short_by_the_task(site):
    site.lose_kubelet("w2")
    options = "reset_nodes=false allow_ungraceful_removal=true drain_timeout=10m"
    run, report = pre_remove(site, "v2.31.0", "-e", options)
    assert report.problems == {("remove.drain", "warn", "timeout_cut"), ("remove.drain", "fail", "dead_node")}, (
        run.output
    )

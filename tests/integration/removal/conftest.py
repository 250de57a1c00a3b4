"""A cluster of their own, as these tests schedule pods and delete Nodes."""

import pytest

from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.pod_runner import pod_runner
from tests.lab.loopback.process import reserved_port
from tests.lab.loopback.removal_site import DEAD, RemovalSite


@pytest.fixture(scope="module")
def scheduled():
    with Cluster() as cluster, cluster.scheduler(), pod_runner(cluster):
        yield cluster


@pytest.fixture
def site(scheduled, tmp_path):
    """With the workers w1, w2 and w3."""
    site = RemovalSite(scheduled, tmp_path)
    for name in ("w1", "w2", "w3"):
        site.add_worker(name)
    yield site
    site.clear()


@pytest.fixture
def dead():
    """The variables of a host that refuses SSH."""
    with reserved_port() as port:
        yield {**DEAD, "ansible_port": port}

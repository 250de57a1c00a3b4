"""The loopback test bed. Tests share it, so each takes back what it changed."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.lab import autoscalers, pools
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.definitions import installed
from tests.lab.loopback.kubelets import lasting_lease
from tests.lab.loopback.mirror import Mirror
from tests.lab.loopback.site import Site, ready_site
from tests.lab.pools import EKSA


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    with Cluster() as running:
        yield running


@pytest.fixture(scope="session")
def mirror(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Mirror]:
    with Mirror(tmp_path_factory.mktemp("mirror")) as running:
        yield running


@pytest.fixture
def site(cluster: Cluster, tmp_path: Path) -> Iterator[Site]:
    with ready_site(cluster, tmp_path) as ready:
        yield ready


@pytest.fixture
def join(cluster):
    """Registers a Node that lives until the test ends."""
    names = set()

    def register(name, **options):
        cluster.register_node(name, **options)
        names.add(name)
        lasting_lease(cluster, name)

    yield register
    for name in names:
        cluster.delete_node(name)


@pytest.fixture(scope="module")
def metal(cluster):
    """An EKS Anywhere cluster of one control-plane node, which is the only Hardware that it knows."""
    kinds = [(EKSA, "Cluster", "clusters"), (EKSA, "TinkerbellDatacenterConfig", "tinkerbelldatacenterconfigs")]
    kinds.append(("tinkerbell.org", "Hardware", "hardware"))
    definitions = [autoscalers.definition(group, kind, "v1alpha1", plural) for group, kind, plural in kinds]
    # The namespace stays: it would take seconds to go, and change other tests' snapshots meanwhile.
    cluster.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "eksa-system"}}])
    spaces = {EKSA: "default", "tinkerbell.org": "eksa-system"}
    paths = [f"/apis/{group}/v1alpha1/namespaces/{spaces[group]}/{plural}" for group, _kind, plural in kinds]
    with installed(cluster.api, *definitions):
        for path, body in zip(paths, (*pools.eksa_cluster()[:2], pools.hardware(1, owned=True)), strict=True):
            cluster.api.request("POST", path, body)
        yield cluster

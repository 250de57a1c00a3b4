"""The progress lines of the wait."""

from types import SimpleNamespace

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.model import Arrivals, Expected
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import Cluster
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale import waiting


def test_a_host_whose_name_looks_like_a_token_is_named():
    hosts, lines = {"w1": "worker.internalcluster1"}, []
    cluster = Cluster(None, Settings(), (), None)
    cluster.ask = lambda *_, **__: Arrivals(0)
    remote = SimpleNamespace(progress=SimpleNamespace(tell=lines.append))
    run = SimpleNamespace(cluster=cluster, remote=remote, settings=lambda host=None: Settings())
    watcher = SimpleNamespace(suspects=(), hopeless=set(), collect=lambda *_, **__: None)
    watcher.send = watcher.hopeless.update

    waiting.wait(run, Expected(("w1",)), hosts, watcher)

    assert lines[0].endswith(": worker.internalcluster1")

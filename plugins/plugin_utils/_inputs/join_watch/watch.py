# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""One pass of the watcher: the cluster and Prometheus are read side by side, and no worker is contacted."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NewType

from ....module_utils._core.findings import skipped
from ....module_utils._kube.api import Failure
from ....module_utils._kube.watch.model import NODES, Watch, WatchQuestion
from ....module_utils._kube.watch.reading import PATIENCE, read_watch
from ..._engine.inputs import BlockedError, Hosts, MissingError, provides
from ..._engine.remote import Call, Unreachable
from ..._engine.settings import Settings
from ..cluster import ClusterAccess
from ..run import Run
from .prometheus.model import Server
from .prometheus.prometheus import REQUESTS, parse_address, read_server

Grace = NewType("Grace", float)
"""How long a machine may take to join."""
HostCount = NewType("HostCount", int)
"""Of the inventory's hosts whose Node has a known name."""
AbsentHosts = NewType("AbsentHosts", Sequence[str])
"""Those of them that have no Node."""
UnnamedHosts = NewType("UnnamedHosts", Mapping[str, str])
"""The others, and why their name is not known."""
HostsByNode = NewType("HostsByNode", Mapping[str, str])
"""The inventory's name for each Node in quarantine that it has."""
PrometheusCall = NewType("PrometheusCall", Call[Server | Failure])


@dataclass(frozen=True)
class Pass:
    watch: Watch | None
    access: ClusterAccess


@provides
def prometheus_call(run: Run, settings: Settings) -> PrometheusCall:
    if not settings.prometheus_url or "alert.series" in settings.skip:
        raise MissingError(skipped("no_prometheus", "scaleguard_prometheus_url is not set"))
    address, timeout = parse_address(settings.prometheus_url), settings.probe_timeout
    return PrometheusCall(run.remote.here(lambda: read_server(address, timeout), seconds=REQUESTS * timeout))


@provides
def prometheus(call: PrometheusCall) -> Server | Failure:
    server = call.answer()
    return Failure(server.cause, f"Prometheus: {server.message}") if isinstance(server, Unreachable) else server


@provides
def one_pass(run: Run, _asked_meanwhile: PrometheusCall | None) -> Pass:
    watch = run.cluster.ask(read_watch, WatchQuestion(), seconds=PATIENCE * run.settings().probe_timeout)
    return Pass(watch, run.cluster.access())


@provides
def access(done: Pass) -> ClusterAccess:
    return done.access


@provides
def watch(done: Pass) -> Watch:
    if done.watch is None:
        raise BlockedError("cluster.health")
    return done.watch


@provides
def grace(settings: Settings) -> Grace:
    return Grace(settings.join_grace)


@provides
def without_node(run: Run, watch: Watch) -> Hosts:
    """A host's variables are worked out only if no Node has its name, which in a large inventory is rare."""
    nodes, hosts = frozenset(watch.nodes), _expected(run) if watch.has_read(NODES) else ()
    return Hosts(tuple(host for host in hosts if host.lower() not in nodes and run.node_name(host) not in nodes))


@provides
def unnamed_hosts(run: Run, hosts: Hosts | None) -> UnnamedHosts:
    return UnnamedHosts({host: why for host in hosts or () if (why := run.why_name_is_in_doubt(host))})


@provides
def absent_hosts(hosts: Hosts, unnamed: UnnamedHosts) -> AbsentHosts:
    return AbsentHosts([host for host in hosts if host not in unnamed])


@provides
def host_count(run: Run, unnamed: UnnamedHosts) -> HostCount:
    return HostCount(len(_expected(run)) - len(unnamed))


@provides
def hosts_by_node(run: Run, watch: Watch) -> HostsByNode:
    nodes, wanted = frozenset(watch.nodes), {each.node for each in watch.quarantined}
    named = {host.lower() if host.lower() in nodes else run.node_name(host): host for host in _expected(run) if wanted}
    return HostsByNode({node: host for node, host in named.items() if node in wanted})


def _expected(run: Run) -> Collection[str]:
    return dict.fromkeys((*run.inventory.group("kube_control_plane"), *run.inventory.group("kube_node")))

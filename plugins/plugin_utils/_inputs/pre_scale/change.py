# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What else scale.yml would do, besides adding workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NewType

from ....module_utils._kube.nodes import Node
from ....module_utils._kube.state import ClusterState
from ..._engine.inputs import provides
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.proxies import generates_no_proxy
from ..._plan.kubespray.variables import HostVariables
from ..cluster import ClusterAccess, Scope
from ..run import Run
from .cluster import NodesByName

Newcomers = NewType("Newcomers", Mapping[str, Sequence[str]])
"""For kube_control_plane and etcd: their hosts in the play that have not joined as such."""


@dataclass(frozen=True)
class JoinedWorker:
    """A joined worker that scale.yml will run on, and what it will install there. Empty is for not known."""

    name: str
    node: Node
    kube_version: str = ""
    runtime: str = ""
    """Empty too where kubespray leaves the runtime alone."""
    runtime_version: str = ""
    lists_workers: bool = False
    """Whether its runtime gets a generated no_proxy that names every worker."""


@dataclass(frozen=True)
class Reconfiguration:
    joined: Sequence[JoinedWorker]
    new: Sequence[str]
    kube_proxy: tuple[str, str]
    """The API server that kube-proxy uses, and the one that scale.yml will give it."""


ReadsKubeProxy = NewType("ReadsKubeProxy", bool)
"""Whether scale.yml will read the ConfigMap kube-proxy."""


@provides
def reads_kube_proxy(kubespray: Kubespray, variables: HostVariables) -> ReadsKubeProxy:
    reads = kubespray.features.reads_kube_proxy_config and variables.kube_proxy_deployed
    return ReadsKubeProxy(bool(reads or _kube_proxy_server(kubespray, variables)))


@provides
def newcomers(run: Run, _kubespray: Kubespray, nodes: NodesByName, scope: Scope, access: ClusterAccess) -> Newcomers:
    """A control plane is new with no Node, or a worker's. That counts only where the others show how one looks."""
    theirs = {host: nodes.get(run.node_name(host)) for host in run.inventory.group("kube_control_plane")}
    in_play, new = frozenset(run.inventory.play_hosts) - {access.via}, frozenset(scope.workers).difference(scope.joined)
    named, labelled = any(theirs.values()), any(node and node.control_plane for node in theirs.values())
    control_planes = [
        host
        for host, node in theirs.items()
        if host in in_play and (labelled and not node.control_plane if node else named or host in new)
    ]
    # A host that only runs etcd never has a Node, so only a worker can be told to be new.
    etcd = [host for host in run.inventory.group("etcd") if host in new and host in in_play]
    return Newcomers({"kube_control_plane": control_planes, "etcd": etcd})


@provides
def reconfiguration(
    run: Run, kubespray: Kubespray, nodes: NodesByName, scope: Scope, cluster: ClusterState
) -> Reconfiguration:
    joined = frozenset(scope.joined)
    server = _kube_proxy_server(kubespray, run.planner.variables(scope.workers[0])) if scope.workers else ""
    return Reconfiguration(
        [run.planner.read(host, partial(_joined, host, nodes[run.node_name(host)])) for host in scope.joined],
        [host for host in scope.workers if host not in joined],
        (cluster.settings.kube_proxy_server, server),
    )


def _joined(host: str, node: Node, variables: HostVariables) -> JoinedWorker:
    runtime = variables.container_manager if variables.installs_runtime else ""
    return JoinedWorker(
        host,
        node,
        variables.version_of("kube_version"),
        runtime,
        variables.version_of(f"{runtime}_version"),
        lists_workers=generates_no_proxy(variables) and not variables.no_proxy_exclude_workers,
    )


def _kube_proxy_server(kubespray: Kubespray, variables: HostVariables) -> str:
    """What scale.yml will write into the ConfigMap of all kube-proxies; empty if nothing."""
    rewrites = kubespray.features.rewrites_kube_proxy_server
    if not (rewrites and variables.kube_proxy_deployed):
        return ""
    if variables.loadbalancer_apiserver is not None:
        endpoint = variables.attempt("kube_apiserver_endpoint")
        return endpoint if isinstance(endpoint, str) else ""
    local = variables.loadbalancer_apiserver_localhost and "kubeadm_config_api_fqdn" not in variables
    return f"https://127.0.0.1:{variables.kube_apiserver_port}" if local else ""

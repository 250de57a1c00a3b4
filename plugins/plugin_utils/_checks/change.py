# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether adding workers is all that the run would do, and so whether scale.yml is the playbook for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...module_utils._core.findings import Finding, Status, check, passed, problem
from ...module_utils._core.pins import RUNTIME_OF
from ...module_utils._core.versions import find_version
from ...module_utils._core.wording import some
from ...module_utils._kube.nodes import Node

_PLAYBOOKS = {
    "kube_control_plane": "list it last in kube_control_plane, and run cluster.yml",
    "etcd": "run cluster.yml with --limit etcd,kube_control_plane, as kubespray's docs on adding nodes say",
}


@dataclass(frozen=True)
class Joined:
    """A joined worker that scale.yml will run on, and what it will install there. Empty is for not known."""

    name: str
    node: Node
    kube_version: str = ""
    runtime: str = ""
    """Empty too where kubespray leaves the runtime alone."""
    runtime_version: str = ""
    lists_workers: bool = False
    """Whether its runtime gets a generated no_proxy that names every worker."""


@check(
    "inventory.operation",
    "No new host is in kube_control_plane or etcd, which scale.yml cannot add to.",
    fix="Take a worker out of those groups. Add control-plane and etcd hosts with cluster.yml.",
)
def operation(newcomers: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    """`newcomers` has, for each of those two groups, its hosts in the play that have not joined."""
    for group, hosts in newcomers.items():
        if hosts:
            message = f"scale.yml adds only workers, but {group} holds {some(hosts)}, which has not joined as such"
            fix = f"for a worker, take the host out of {group}; else {_PLAYBOOKS[group]}"
            yield problem(
                Status.FAIL, f"new_{group.removeprefix('kube_')}", message, fix=fix, subject=group, hosts=hosts
            )
    if not any(newcomers.values()):
        yield passed("no new host is in kube_control_plane or etcd")


@check(
    "inventory.mixed_change",
    "The run does not also upgrade or restart nodes that have joined already.",
    fix="Name only the new hosts in `--limit`, and make the other change by itself, with upgrade-cluster.yml.",
)
def mixed_change(joined: Sequence[Joined], new: Sequence[str], kube_proxy: tuple[str, str]) -> Iterator[Finding]:
    """`kube_proxy` has the API server that kube-proxy uses, and the one that scale.yml will give it."""
    changes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for host in joined:
        for change in _changes(host, adds=bool(new)):
            changes[change].append(host.name)
    add = f"--limit {','.join(new)}" if 0 < len(new) <= 5 else "only the new hosts in --limit"
    for (cause, what), hosts in changes.items():
        fix = (
            f"first add the hosts with {add}, then roll out no_proxy with upgrade-cluster.yml; "
            "no_proxy_exclude_workers: true ends the need for that"
            if cause == "no_proxy"
            else f"first run upgrade-cluster.yml on the joined nodes, or set the version back; then scale with {add}"
        )
        message = f"on {some(hosts)}, joined already and not drained, scale.yml would also {what}"
        yield problem(Status.FAIL, cause, message, fix=fix, subject=what, hosts=hosts)
    if all(kube_proxy) and kube_proxy[0] != kube_proxy[1]:
        message = (
            f"scale.yml will point every node's kube-proxy at {kube_proxy[1]}, from {kube_proxy[0]}, and restart it"
        )
        fix = "first make loadbalancer_apiserver and the cluster agree, with upgrade-cluster.yml if need be; then scale"
        yield problem(Status.WARN, "kube_proxy_server", message, fix=fix)
    elif not changes:
        yield passed("the run upgrades and restarts no joined node")


def _changes(host: Joined, *, adds: bool) -> Iterator[tuple[str, str]]:
    if _differs(host.node.kubelet, host.kube_version):
        yield "kube_version", f"replace kubelet {find_version(host.node.kubelet)} with {host.kube_version}"
    name, _separator, version = host.node.runtime.partition("://")
    is_other = RUNTIME_OF.get(name, name) != host.runtime or _differs(version, host.runtime_version)
    if host.runtime and name and is_other:
        yield "runtime_version", f"replace {name} {version} with {host.runtime} {host.runtime_version}".strip()
    if adds and host.runtime and host.lists_workers:
        yield "no_proxy", f"restart {host.runtime}, as the generated no_proxy gains the new hosts"


def _differs(running: str, wanted: str) -> bool:
    version = find_version(running)
    return bool(version and not version.meets(wanted))

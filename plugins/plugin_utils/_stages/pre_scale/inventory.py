# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the inventory as kubespray will take it, and has the `inventory` checks judge that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ....module_utils._core.findings import Finding, Status, about
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.variables import Variables
from ..._checks.address import Claim, address
from ..._checks.assertions import settings
from ..._checks.change import Joined, mixed_change, operation
from ..._checks.groups import Layout, Member, groups
from ..._engine.faults import attempt, blocked_by
from ..._plan.kubespray.assertions import FILES, assertions
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.defects import kubeadm_runs_etcd
from ..._plan.kubespray.facts import given_address, own_address
from ..._plan.kubespray.pins import version_of
from ..._plan.kubespray.proxies import generates_no_proxy
from ..run import Run
from .links import addresses_of
from .obstacles import not_run
from .scene import Scene

_LOCAL = ("local", "ansible.builtin.local")


def judge_change(run: Run, kubespray: Kubespray, scene: Scene, cluster: ClusterState) -> list[Finding]:
    nodes, joined = {node.name: node for node in cluster.nodes}, frozenset(scene.joined)
    new = [host for host in scene.workers if host not in joined]
    newcomers = {
        "kube_control_plane": _new_control_planes(run, scene, nodes, new),
        # A host that only runs etcd never has a Node, so only a worker can be told to be new.
        "etcd": [host for host in run.inventory.group("etcd") if host in new and host != scene.via],
    }
    reconfigured = [_joined(run, host, nodes[run.node_name(host)]) for host in scene.joined]
    server = _kube_proxy_server(kubespray, run.planner.variables(scene.workers[0])) if scene.workers else ""
    return [*operation(newcomers), *mixed_change(reconfigured, new, (cluster.settings.kube_proxy_server, server))]


def _new_control_planes(run: Run, scene: Scene, nodes: Mapping[str, Node], new: Sequence[str]) -> list[str]:
    """Those in the play that have no Node, or a worker's. Either counts only where the others show how one looks."""
    theirs = {host: nodes.get(run.node_name(host)) for host in run.inventory.group("kube_control_plane")}
    in_play = frozenset(run.inventory.play_hosts)
    named, labelled = any(theirs.values()), any(node and node.control_plane for node in theirs.values())
    return [
        host
        for host, node in theirs.items()
        if host in in_play and host != scene.via
        if (labelled and not node.control_plane if node else named or host in new)
    ]


def _joined(run: Run, host: str, node: Node) -> Joined:
    variables = run.planner.variables(host)
    runtime = str(variables.get("container_manager", "")) if variables.get("deploy_container_engine", True) else ""
    return Joined(
        host,
        node,
        version_of(variables, "kube_version"),
        runtime,
        version_of(variables, f"{runtime}_version"),
        lists_workers=generates_no_proxy(variables) and not variables.optional("no_proxy_exclude_workers"),
    )


def _kube_proxy_server(kubespray: Kubespray, variables: Variables) -> str:
    """What scale.yml will write into the ConfigMap of all kube-proxies; empty if nothing."""
    rewrites = "Update server field in kube-proxy" in kubespray.text("kubernetes/kubeadm/tasks/main.yml")
    if not (rewrites and variables.optional("kube_proxy_deployed", True)):
        return ""
    if variables.optional("loadbalancer_apiserver") is not None:
        endpoint = variables.attempt("kube_apiserver_endpoint")
        return endpoint if isinstance(endpoint, str) else ""
    local = variables.optional("loadbalancer_apiserver_localhost") and "kubeadm_config_api_fqdn" not in variables
    return f"https://127.0.0.1:{variables.get('kube_apiserver_port')}" if local else ""


def judge_groups(run: Run, scene: Scene) -> list[Finding]:
    names = [host.name for host in scene.hosts]
    if not (run.kubespray and names):
        # Plain kubeadm names a node after the machine, whatever the inventory calls it.
        named = (host for host in names if run.planner.variables(host).written("kube_override_hostname"))
        return groups(Layout([Member(host, run.node_name(host), no_name=run.why_no_node_name(host)) for host in named]))
    kubespray, declared, variables = run.kubespray, run.inventory.declared_group, run.planner.variables(names[0])
    asserts = "" if variables.optional("ignore_assert_errors") else _assertions(kubespray)
    wanted = {
        "kube_control_plane": "kube_control_plane" in asserts and "group is empty" in asserts,
        "etcd": "etcd group is empty" in asserts and not kubeadm_runs_etcd(variables),
    }
    members = [
        Member(
            host,
            run.node_name(host),
            "bad hostname" in asserts,
            _in_cluster(run, kubespray, host),
            run.why_no_node_name(host),
        )
        for host in names
    ]
    layout = Layout(
        members,
        untranslated=untranslated(run),
        empty=[group for group, needed in wanted.items() if needed and not run.inventory.group(group)],
        etcd_size=len(declared("etcd")) if "even number of etcd hosts" in asserts else None,
    )
    return groups(layout)


def untranslated(run: Run) -> list[str]:
    declared = run.inventory.declared_group
    return [host for host in declared("kube-master") if host not in declared("kube_control_plane")]


def _assertions(kubespray: Kubespray) -> str:
    return "".join(map(kubespray.text, FILES))


def judge_settings(run: Run, kubespray: Kubespray, scene: Scene) -> Iterator[Finding]:
    if not scene.hosts:
        yield settings.declared.skipped("not_needed", "no host is new")
        return
    first = run.planner.variables(scene.hosts[0].name)
    asserted = list(assertions(kubespray, first))
    # A task that runs once sees only the first host's variables, and stops every host.
    if once := [each.try_with(first) for each in asserted if each.runs_once]:
        yield from settings(once)
    for host in scene.hosts:
        variables = run.planner.variables(host.name)
        yield from about(host.name, settings([each.try_with(variables) for each in asserted if not each.runs_once]))


def _in_cluster(run: Run, kubespray: Kubespray, host: str) -> bool:
    """Whether kubespray will have it in k8s_cluster."""
    # Later releases map all groups in one task, which does not see that it has just turned kube-node into kube_node.
    by_old_name = "hosts: k8s-cluster" in kubespray.file("playbooks/boilerplate.yml")
    return not run.inventory.own_groups[host].isdisjoint(("k8s_cluster", "k8s-cluster" if by_old_name else "kube_node"))


def judge_addresses(
    run: Run, scene: Scene, nodes: Sequence[Node], unreached: Mapping[str, Finding]
) -> Iterator[Finding]:
    """`unreached` has the finding of `host.access` for each host that did not answer."""
    claims = []
    for host in scene.hosts:
        if not isinstance(host.survey, HostFacts):
            yield from about(host.name, not_run([address.declared], unreached[host.name]))
            continue
        claim = attempt(partial(_new_claim, run, host.name, host.survey.facts, joined=host.name in scene.joined))
        if isinstance(claim, Claim):
            claims.append(claim)
        else:
            yield from about(
                host.name, [claim] if claim.status is Status.SKIP else blocked_by(claim, [address.declared])
            )
    # Nodes speak for the hosts that have joined, which leaves those that only run etcd.
    judged = {claim.host for claim in claims}
    etcd = [host for host in run.inventory.group("etcd") if host not in judged]
    yield from address(claims, nodes, [_claim(run, host, _cached(run, host)) for host in etcd])


def _new_claim(run: Run, host: str, facts: Mapping[str, Any], *, joined: bool) -> Claim | Finding:
    variables = run.planner.variables(host)
    if variables.optional("ansible_connection") in _LOCAL:
        return address.declared.skipped("local_connection", "the addresses that the host shows are the controller's")
    if not (run.kubespray or given_address(variables)):
        return address.declared.skipped("no_ip", "without kubespray and without ip, the kubelet chooses its address")
    return _claim(run, host, facts, joined=joined)


def _claim(run: Run, host: str, facts: Mapping[str, Any], *, joined: bool = False) -> Claim:
    variables = run.planner.variables(host)
    given = bool(given_address(variables))
    return Claim(host, run.node_name(host), own_address(variables, facts), given, addresses_of(facts), joined)


def _cached(run: Run, host: str) -> dict[str, Any]:
    return {name.removeprefix("ansible_"): value for name, value in run.inventory.outside.facts(host).items()}

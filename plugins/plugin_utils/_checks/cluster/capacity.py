# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the pod network has room for more nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from ipaddress import ip_interface, ip_network

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._kube.ipam import CalicoPool, Ipam
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.settings import LiveSettings, NodeRanges
from ..._engine.checks import check
from ..._engine.inputs import Each
from ..._inputs.cluster import Scope
from ..._inputs.pod_plugin import live_plugins
from ..._inputs.pre_scale.configuration import NodeLabels
from ..._inputs.pre_scale.hosts import AsNewHosts
from ._selector import SelectorError, selects

_WITH_OWN_IPAM = {"kube-ovn", "weave"}


@check(
    "cluster.capacity",
    "Enough pod ranges, or Calico blocks, are free for all the new hosts.",
    fix="Delete Nodes that are gone and release their blocks, or add room: a wider pod subnet, a Calico IPPool or a "
    "Cilium network.",
)
def capacity(
    nodes: Sequence[Node],
    live: LiveSettings,
    ipam: Ipam,
    daemonsets: Sequence[DaemonSet],
    scope: Scope,
    labels: Each[NodeLabels],
    as_new: AsNewHosts | None = None,
) -> Iterator[Finding]:
    joined = frozenset(scope.joined).difference(as_new[:1] if as_new else ())  # they stand for one more node
    new = len(scope.workers) - len(joined)
    if not new:
        yield skipped("nothing_new", "no node will be added")
    elif ipam.calico_datastore and not ipam.calico_host_local:
        yield from _calico(ipam, {host: labels.get(host) for host in scope.workers if host not in joined})
    elif ipam.cilium_ranges:
        for family in _by_family(ipam.cilium_ranges):
            key = f"cluster-pool-ipv{6 if ':' in family[0].network else 4}-cidr"
            yield _ranges(family, len(nodes), new, f"add a network to {key} in cilium-config")
    elif live.node_ranges and not live_plugins(daemonsets) & _WITH_OWN_IPAM:
        for each in live.node_ranges:
            fix = "delete Nodes that are gone, or widen the pod subnet (--cluster-cidr, and in the network plugin)"
            yield _ranges([each], _taken(each, nodes), new, fix)
    else:
        yield skipped("no_ranges", "the cluster does not hand out pod ranges in a way that can be read")


def _calico(ipam: Ipam, hosts: Mapping[str, NodeLabels | None]) -> Iterator[Finding]:
    """A host that did not answer has no labels, and is counted against all pools."""
    if not ipam.calico_pools:
        yield skipped("no_ranges", "Calico's pools cannot be read through the API, as with the etcd datastore")
        return
    versions = {pool: ip_network(pool.network, strict=False).version for pool in ipam.calico_pools}
    in_use = {version for pool, version in versions.items() if pool.for_pods} or set(versions.values())
    for version in ipam.calico_families or sorted(in_use):
        if not (family := [pool for pool, own in versions.items() if pool.for_pods and own == version]):
            message = f"pods get no IPv{version} address: Calico's pools for it are missing, disabled or set to Manual"
            fix = f"enable or add an IPPool, or correct assign_ipv{version} and ipv{version}_pools in calico-config"
            yield problem(Status.FAIL, "no_pool", message, fix=fix)
            continue
        selectors = some([f"{pool.name}: {pool.node_selector}" for pool in family if pool.node_selector])
        try:
            usable = {
                host: frozenset(pool for pool in family if own is None or selects(pool.node_selector, own.known))
                for host, own in hosts.items()
            }
        except SelectorError:
            message = f"the nodeSelector of a Calico pool is not understood ({selectors})"
            yield problem(Status.UNKNOWN, "bad_selector", message, fix="add cluster.capacity to scaleguard_skip")
            continue
        if without := tuple(host for host, own in usable.items() if not own):
            message = f"no IPv{version} pool of Calico selects the node ({selectors}), so its pods get no address"
            fix = "give the host the label in node_labels, or add an IPPool that selects it"
            is_sure = not any(own.may_get_more for host in without if (own := hosts[host]))
            yield replace(problem(Status.FAIL if is_sure else Status.WARN, "no_pool", message, fix=fix), hosts=without)
        general = {
            host: frozenset(pool for pool in own if not pool.for_some_namespaces) for host, own in usable.items()
        }
        if limited := tuple(host for host, own in usable.items() if own and not general[host]):
            message = f"each IPv{version} pool of Calico that selects the node has a namespaceSelector"
            fix = "see that they cover every namespace, or add an IPPool without one"
            yield replace(problem(Status.WARN, "no_pool", message, fix=fix), hosts=limited)
        usable = {host: general[host] or own for host, own in usable.items()}
        for shared in filter(None, dict.fromkeys(usable.values())):
            new = sum(bool(own) and own <= shared for own in usable.values())
            yield _blocks([pool for pool in family if pool in shared], new, borrows=ipam.calico_borrows)


def _blocks(pools: Sequence[CalicoPool], new: int, *, borrows: bool) -> Finding:
    free = sum(_count(NodeRanges(pool.network, pool.block_size)) - pool.claimed for pool in pools)
    networks = ", ".join(pool.network for pool in pools)
    seen = f"Calico has {counted(free, 'free block')} in {networks}, for {counted(new, 'new node')}"
    if free >= new:
        return passed(seen, subject=networks)
    status, effect = (
        (Status.WARN, "a node without a block has to borrow single addresses from the others")
        if borrows
        else (Status.FAIL, "with strictAffinity, pods on a node without a block get no address")
    )
    fix = "add an IPPool, or release the blocks of nodes that are gone (`calicoctl ipam check`)"
    return problem(status, "no_block", f"{seen}; {effect}", fix=fix, subject=networks)


def _ranges(pools: Sequence[NodeRanges], taken: int, new: int, fix: str) -> Finding:
    free, networks = max(sum(map(_count, pools)) - taken, 0), ", ".join(each.network for each in pools)
    seen = f"{networks} has {counted(free, 'free range')} of /{pools[0].prefix}, for {counted(new, 'new node')}"
    if free >= new:
        return passed(seen, subject=networks)
    return problem(Status.FAIL, "no_range", f"{seen}; a node without one runs no pods", fix=fix, subject=networks)


def _taken(pool: NodeRanges, nodes: Sequence[Node]) -> int:
    """A Node that still waits for a range is served before a new one, and one from another time may hold several."""
    network = ip_network(pool.network, strict=False)
    held = [each for node in nodes for each in map(ip_interface, node.pod_ranges) if each.ip in network]
    return sum(1 << max(pool.prefix - each.network.prefixlen, 0) for each in held) + sum(
        not node.pod_ranges for node in nodes
    )


def _count(pool: NodeRanges) -> int:
    return 1 << max(pool.prefix - ip_network(pool.network, strict=False).prefixlen, 0)


def _by_family(pools: Sequence[NodeRanges]) -> list[list[NodeRanges]]:
    return [family for six in (False, True) if (family := [each for each in pools if (":" in each.network) == six])]

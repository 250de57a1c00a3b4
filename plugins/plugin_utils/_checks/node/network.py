# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether pods on a node and pods on other nodes reach each other.

The old nodes try the same calls, so that their own faults and a network policy are not taken for a broken node. With no
old node the new ones are tried against each other, and a single node skips.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils._core.excerpts import quoted
from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import some
from ....module_utils._kube.trial.model import NAMESPACE, Call, Kind, Traffic, Trial
from ....module_utils._kube.trial.scripts import SMALLEST
from ..._engine.checks import check
from ..._inputs.pod_plugin import PodPlugin
from ..._inputs.post_scale.nodes import ReadyNode, Tried
from ._trial import fails_elsewhere, foreign, stopped_by_policy

# For where no tunnel device was seen.
_CARRIERS = {
    "calico": "UDP 4789 (VXLAN), or IP protocol 4 and TCP 179 (IP in IP, BGP)",
    "canal": "UDP 8472",
    "cilium": "UDP 8472 (VXLAN), or the pod subnet where Cilium routes it",
    "flannel": "UDP 8472 (VXLAN), or the pod subnet (host-gw)",
    "kube-ovn": "UDP 6081",
    "kube-router": "TCP 179, IP protocol 4 and the pod subnet",
    "weave": "TCP 6783 and UDP 6783 to 6784",
}
_MTU_VARIABLES = {"calico": "calico_mtu", "cilium": "cilium_mtu", "kube-ovn": "kube_ovn_mtu"}
_BUSYBOX = "set scaleguard_smoke_image to a busybox or alpine that the nodes can pull"


@check(
    "node.network",
    "Pods on the node and on an old one reach each other, a Service and cluster DNS, with packets of the full size.",
    fix="Allow the pod network's port or protocol between all nodes, in both directions, and give the path an MTU that "
    "fits the pods' packets. Repair kube-proxy or cluster DNS. Let the test pods through network policies.",
)
def network(state: ReadyNode | None, trial: Trial | None, tried: Tried | None, plugin: PodPlugin) -> Iterator[Finding]:
    """Where no pod starts, node.smoke says why. So a site that has lowered that check gets no new failure."""
    if not (state and trial and tried):
        yield skipped("no_pod", "pod traffic was not tried, as no pod was started on the node")
        return
    node, pod = state.node.name, trial.pods.get(state.node.name)
    if pod is None or not pod.address or pod.phase == "Pending":
        yield skipped("no_pod", "pod traffic was not tried, as no pod was started on the node")
        return
    # Whoever names an image may have done so before this check existed, and their runs must go on passing.
    needs_proof = tried.is_held or (tried.is_auto and not tried.is_unasked)
    for finding in _findings(node, trial, plugin):
        is_excused = finding.status is Status.UNKNOWN and not needs_proof
        is_lowered = is_excused or (tried.is_unasked and finding.evidence.get("whole_cluster"))
        status = Status.WARN if is_lowered else finding.status
        yield replace(finding, status=status, root=finding.root or (finding.message if finding.fix else ""))


def _findings(node: str, trial: Trial, plugin: PodPlugin) -> Iterator[Finding]:
    if family := _lost_everywhere(node, trial.traffic):
        message = f"pods reach no other node over IPv{family}; so it is between {some(trial.traffic.peers[node])} too"
        fix = f"give IPv{family} a tunnel or routes in the network plugin, and allow it in each firewall"
        yield problem(Status.FAIL, "unreachable", message, fix=fix, whole_cluster=True)
        trial = replace(trial, traffic=_without(family, trial.traffic))
    traffic = trial.traffic
    peers = [peer for peer in _partners(node, traffic) if traffic.between(node, peer)]
    sound = [peer for peer in peers if all(each.connected for each in traffic.between(peer, peer))]
    if not peers:
        yield _untried(node, trial)
    elif not sound:
        yield _all_stopped(peers, trial)
    elif broken := _broken_with(node, sound, traffic):
        yield _of_pods(node, broken, trial, plugin)
    else:
        working = [peer for peer in sound if _works(node, peer, traffic)]
        calls = traffic.between(node, working[0])
        families = " and ".join(f"IPv{family}" for family in sorted({each.family for each in calls}))
        fine = f"pods reach {some(working)} and back, over {families}, with packets of {calls[0].mtu} bytes"
        others = _of_families(node, working[0], traffic), _of_service(node, working, traffic), _of_dns(node, trial)
        yield from or_else(passed(fine), *others)


def _lost_everywhere(node: str, traffic: Traffic) -> int:
    """The address family that connects no two nodes of the trial, while the two peers connect by the other; or 0."""
    if len(peers := traffic.peers.get(node, ())) < 2:
        return 0
    old = _calls(peers[0], peers[1], traffic)
    lost = {each.family for each in old} - traffic.families_between_nodes
    return min(lost) if lost and any(each.connected for each in old) else 0


def _without(family: int, traffic: Traffic) -> Traffic:
    addresses = {
        node: tuple(each for each in own if _family(each) != family) for node, own in traffic.addresses.items()
    }
    return replace(traffic, calls=tuple(each for each in traffic.calls if each.family != family), addresses=addresses)


def _partners(node: str, traffic: Traffic) -> list[str]:
    """Its peers. A new node that serves as a peer is also judged by those that it served."""
    called = dict.fromkeys(each.target for each in traffic.calls_from(node, Kind.POD) if each.target != node)
    return [other for other in called if traffic.between(other, node)]


def _works(one: str, other: str, traffic: Traffic) -> bool:
    """In the families that both have."""
    return all(each.works for each in _calls(one, other, traffic))


def _calls(one: str, other: str, traffic: Traffic) -> list[Call]:
    both = _families(one, traffic) & _families(other, traffic)
    calls = [*traffic.between(one, other), *traffic.between(other, one)]
    return [each for each in calls if each.family in both or not both]


def _families(node: str, traffic: Traffic) -> set[int]:
    return set(map(_family, traffic.addresses.get(node, ())))


def _family(address: str) -> int:
    return 6 if ":" in address else 4


def _broken_with(node: str, peers: Sequence[str], traffic: Traffic) -> list[str]:
    """If the node works with some, a peer that works with no other node is the broken one."""
    failing = [peer for peer in peers if not _works(node, peer, traffic)]
    if len(failing) == len(peers):
        return failing
    return [peer for peer in failing if any(_works(peer, other, traffic) for other in _partners(peer, traffic))]


def _untried(node: str, trial: Trial) -> Finding:
    traffic = trial.traffic
    if not trial.images[node].has_shell:
        message = "pod traffic was not tried, as the node has no image with a shell"
        return problem(Status.WARN, "no_shell", message, fix=_BUSYBOX)
    if not traffic.peers.get(node):
        return skipped("no_peer", "pod traffic was not tried, as the cluster has no other Ready node")
    place = next((each for each in (node, *traffic.peers[node]) if each in traffic.idle), None)
    if place is None:
        message = "pod traffic was not tried, as the test pods did not start at the same time"
        return problem(Status.UNKNOWN, "no_test_pod", message, fix="run this again")
    why = traffic.idle[place]
    where = "the node" if place == node else place
    message = f"pod traffic was not tried, for lack of a test pod on {where}: {quoted(why.message)}"
    fixes = {
        "pod_refused": f"allow the test pods in the namespace {NAMESPACE} (docs/security.md)",
        "no_test_pod": f"see why pods do not start on {place}, and run this again",
    }
    status = Status.WARN if why.cause == "unfit_image" else Status.UNKNOWN
    return problem(status, why.cause, message, fix=fixes.get(why.cause, _BUSYBOX))


def _all_stopped(peers: Sequence[str], trial: Trial) -> Finding:
    what = f"test pods do not reach each other even within {some(peers)}"
    if trial.policies:
        return stopped_by_policy(what, trial)
    fix = f"see what filters pod traffic in the namespace {NAMESPACE}, or on {peers[0]}"
    return problem(Status.UNKNOWN, "all_stopped", f"{what}, so this says nothing of the node", fix=fix)


def _of_pods(node: str, peers: Sequence[str], trial: Trial, plugin: PodPlugin) -> Finding:
    traffic, peer = trial.traffic, peers[0]
    for address in traffic.addresses[node][:1]:
        if finding := foreign(address, trial, works=False):
            return finding
    calls = _calls(node, peer, traffic)
    if lost := [each for each in calls if not each.connected]:
        finding = _unconnected(node, peers, lost, traffic, plugin)
        also = f"; {some(trial.policies, 3)} may also apply, though not within {peer}" if trial.policies else ""
        return replace(finding, fix=finding.fix + also)
    old = traffic.peers[node]
    is_everywhere = len(old) > 1 and any(each.largest for each in _calls(old[0], old[1], traffic))
    return _too_large(node, peer, [each for each in calls if each.largest], plugin, is_everywhere=is_everywhere)


def _unconnected(node: str, peers: Sequence[str], lost: Sequence[Call], traffic: Traffic, plugin: PodPlugin) -> Finding:
    peer, families = peers[0], {each.family for each in lost}
    over = f" over IPv{min(families)}" if families < _families(node, traffic) else ""
    inward, outward = f"from {some(peers)} to the node", f"from the node to {some(peers)}"
    if len(sources := {each.source for each in lost}) == 1:
        # Replies come through the same tunnel, so that is open.
        direction = outward if node in sources else inward
        message = f"pods cannot connect {direction}{over}; the other direction works"
        fix = "a firewall stops new connections: accept the pod subnet in the FORWARD chain, on the node first"
        return problem(Status.FAIL, "one_way", message, fix=fix)
    carrier = _carrier(plugin)
    arrives, leaves = peer in traffic.heard.get(node, ()), node in traffic.heard.get(peer, ())
    if arrives != leaves and {node, peer} <= traffic.heard.keys():
        direction, back = (outward, inward) if arrives else (inward, outward)
        message = f"pods' packets are lost {direction}{over}; those {back} arrive"
        return problem(Status.FAIL, "one_way", message, fix=f"allow {carrier} {direction}, in each firewall on the way")
    message = f"pods on the node and on {some(peers)} cannot connect in either direction{over}"
    fix = f"allow {carrier} between all nodes, in each firewall on the way; or accept the pod subnet in FORWARD"
    return problem(Status.FAIL, "unreachable", message, fix=fix)


def _carrier(plugin: PodPlugin) -> str:
    seen = [f"{each} ({each.device})" for each in {str(each): each for each in plugin.tunnels}.values()]
    seen += ["TCP 179 (BGP)"] if any(not each.port for each in plugin.tunnels) and "flannel" not in plugin.names else []
    known = [_CARRIERS[name] for name in sorted(plugin.names)]
    return " and ".join(seen or known) or "the pod network's tunnel (often UDP 4789 or 8472) or routes"


def _too_large(node: str, peer: str, calls: Sequence[Call], plugin: PodPlugin, *, is_everywhere: bool) -> Finding:
    worst = min(calls, key=lambda each: each.largest or 0)
    one_way = f"from the node to {peer}" if worst.source == node else f"from {peer} to the node"
    where = one_way if len({each.source for each in calls}) == 1 else f"between the node and {peer}"
    size = worst.largest or 0
    passing = f"the largest that passes has {size}" if size > SMALLEST else f"none above {SMALLEST} passes"
    message = f"pods' packets of {worst.mtu} bytes are lost {where}, and {passing}, so large transfers hang"
    variable = next((f" ({_MTU_VARIABLES[name]})" for name in sorted(plugin.names) if name in _MTU_VARIABLES), "")
    fix = f"raise the MTU of the path between the hosts by {worst.mtu - size}, or set the pod MTU{variable} to {size}"
    message += "; so it is between the old nodes too" if is_everywhere else ""
    return problem(Status.FAIL, "mtu", message, fix=fix, largest=size, whole_cluster=is_everywhere)


def _of_families(node: str, peer: str, traffic: Traffic) -> Iterator[Finding]:
    for family in sorted(_families(peer, traffic) - _families(node, traffic)):
        fix = f"give the host an IPv{family} address (ip, ip6), and compare its /etc/cni/net.d with that of {peer}"
        yield problem(Status.FAIL, "no_address", f"a pod gets no IPv{family} address, as it does on {peer}", fix=fix)


def _of_service(node: str, working: Sequence[str], traffic: Traffic) -> Iterator[Finding]:
    if refusal := traffic.no_service:
        message = f"pods reach each other, but no Service could be created to try: {quoted(refusal.message)}"
        fix = f"allow Services in the namespace {NAMESPACE} (docs/security.md)"
        yield problem(Status.WARN, "service_refused", message, fix=fix)
    calls = [each for each in traffic.calls_from(node, Kind.SERVICE) if each.target in (node, *working)]
    if not (calls or refusal):
        yield problem(
            Status.WARN, "no_test_pod", "pods reach each other, but no Service was tried", fix="run this again"
        )
    for call in [each for each in calls if not each.works and each.family in _families(node, traffic)][:1]:
        of_peers = (each for peer in working for each in traffic.calls_from(peer, Kind.SERVICE))
        theirs = [each for each in of_peers if (each.target, each.family) == (call.target, call.family)]
        is_everywhere = bool(theirs) and not any(each.works for each in theirs)
        message = f"a pod reaches one on {call.target} by its address, but not through an IPv{call.family} Service"
        message += "; nor do pods on the old nodes" if is_everywhere else ""
        fix = f"read the log of kube-proxy (or what replaces it) on {'any node' if is_everywhere else 'the node'}"
        yield problem(Status.FAIL, "service_unreachable", message, fix=fix, whole_cluster=is_everywhere)


def _of_dns(node: str, trial: Trial) -> Iterator[Finding]:
    calls = trial.traffic.calls_from(node, Kind.DNS)
    if trial.with_dns and not calls:
        yield problem(Status.WARN, "unfit_image", "DNS was not tried, as the image has no nslookup", fix=_BUSYBOX)
    if all(each.connected for each in calls):
        return
    if not fails_elsewhere(node, Kind.DNS, trial):
        fix = "allow port 53 from the node's pods, and check the kubelet's clusterDNS and any DNS cache on the node"
        yield problem(Status.FAIL, "dns", "pods reach other nodes, but get no answer from cluster DNS", fix=fix)
    elif trial.policies:
        yield stopped_by_policy("test pods get no answer from cluster DNS, on the old nodes too", trial)
    else:
        fix = "`kubectl -n kube-system get pods -l k8s-app=kube-dns` and their logs say why"
        message = "cluster DNS gives no answer, to pods on the old nodes too"
        yield problem(Status.FAIL, "dns", message, fix=fix, whole_cluster=True)

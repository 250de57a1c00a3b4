# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether each new node will have an address that is its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
from ..._engine.checks import check, part_of
from ..._engine.inputs import BlockedError
from ..._inputs.pre_scale.addresses import AddressOwners, Claim, Ipv6Claim
from ..._inputs.pre_scale.host_state import Ping
from ..._inputs.pre_scale.tags import LeftOut

_NO_ROUTE = ("127.0.0.1", "::1")


@check(
    "inventory.address",
    "ip and ip6 are on the host, no other host or Node has them, and kubespray's ping will be answered.",
    fix="Set `ip` to an address that only this host has; a translated one belongs in `access_ip`. Remove a Node whose "
    "machine is gone with remove-node.yml.",
)
def address(claim: Claim, owners: AddressOwners) -> Iterator[Finding]:
    nodes = [name for name in (owners.nodes or {}).get(claim.address, ()) if name != claim.node_name]
    finding = _judge(claim, nodes, [name for name in owners.hosts[claim.address] if name != claim.host])
    # A fault that was seen stands, but without the Nodes, finding none proves nothing.
    if owners.nodes is None and finding.status is Status.PASS:
        raise BlockedError("inventory.scope")
    yield finding


@part_of(address)
def ipv6_address(claim: Ipv6Claim, owners: AddressOwners) -> list[Finding]:
    return [replace(each, subject=claim.variable) for each in address(claim, owners)]


@part_of(address)
def answers_ping(ping: Ping, left_out: LeftOut | None) -> Iterator[Finding]:
    if not (ping.is_answered or (left_out and left_out.assertions)):
        message = f"{ping.address} does not answer the host's own ping, and scale.yml stops at that"
        fix = "correct access_ip, let ICMP echo through, or set ping_access_ip: false"
        yield problem(Status.FAIL, "no_ping", message, fix=fix, subject=ping.address)


def _judge(claim: Claim, nodes: Sequence[str], hosts: Sequence[str]) -> Finding:
    ip = claim.variable
    whose = f"{ip if claim.given else 'the address of the default route'}, {claim.address},"
    own = f"give the host an address of its own, and name it in {ip}"
    if claim.given and claim.address not in claim.on_host:
        message = f"{whose} is not on the host, which has {some(claim.on_host) or 'no address'}"
        fix = f"set {ip} to one of those; an address that is translated on the way belongs in access_{ip}"
        return problem(Status.FAIL, "not_on_host", message, fix=fix, addresses=list(claim.on_host))
    if not claim.given and claim.address in _NO_ROUTE:
        message = f"the host has no {ip} and no default route, so its kubelet would be given {claim.address}"
        return problem(Status.FAIL, "no_address", message, fix=f"set {ip} for the host")
    if nodes and not claim.joined:
        fix = f"{own}; if that Node's machine is gone, remove it first with remove-node.yml"
        return problem(Status.FAIL, "taken", f"{whose} is that of the Node {some(nodes)}", fix=fix)
    if hosts and not claim.joined:
        return problem(Status.FAIL, "duplicate", f"{whose} is also that of {some(hosts)}", fix=own)
    return passed("the address is the host's own", address=claim.address)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the control plane and etcd outlive the removal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.removal.model import RemovalState
from ....module_utils._probes.host.etcd import Etcd, Member
from ..._engine.checks import check, part_of
from ..._engine.inputs import Each
from ..._inputs.pre_remove.cluster import Addresses
from ..._inputs.pre_remove.etcd import EtcdAnswer, Groups, Membership, Seat, host_in
from ..._inputs.pre_remove.needed import FirstControlPlane
from ._wording import no_answer_from

_WORDS = {"kube_control_plane": ("control_plane", "kubectl"), "etcd": ("etcd", "etcdctl")}
_OWN_HOST = ("127.0.0.1", "::1", "localhost")


@check(
    "remove.quorum",
    "Neither the first nor the last control-plane or etcd host is removed, kubespray finds each etcd member, and etcd "
    "keeps its quorum.",
    fix="Put another host first in the group and run cluster.yml. Repair or remove dead members before live ones.",
)
def quorum(groups: Groups) -> Iterator[Finding]:
    is_worker = set(groups.named).isdisjoint((*groups.control_planes, *groups.etcd))
    fine = "no control-plane or etcd host is removed" if is_worker else "the first control-plane and etcd hosts stay"
    return or_else(
        passed(fine),
        _first("kube_control_plane", groups.control_planes, groups.named),
        _first("etcd", groups.etcd, groups.named),
    )


def _first(group: str, hosts: Sequence[str], named: Sequence[str]) -> Iterator[Finding]:
    (word, program), staying = _WORDS[group], [host for host in hosts if host not in named]
    if hosts and not staying:
        message = f"{group} would have no host left: {some(hosts)}"
        fix = "add another host with cluster.yml first; to take the whole cluster down, use reset.yml"
        yield problem(Status.FAIL, f"only_{word}", message, fix=fix, subject=hosts[0])
    elif hosts and hosts[0] in named:
        message = f"{hosts[0]} is the first of {group}, where remove-node.yml runs {program}, so it cannot be removed"
        fix = f"put {staying[0]} first in {group}, run cluster.yml, and remove {hosts[0]} then"
        yield problem(Status.FAIL, f"first_{word}", message, fix=fix, subject=hosts[0])


@part_of(quorum)
def api_address(
    groups: Groups, addresses: Each[Addresses], first: FirstControlPlane | None, state: RemovalState | None
) -> Iterator[Finding]:
    """Without a load balancer, the cluster keeps the address of the host that was the first when it was set up."""
    servers = [each.server for each in first.kubectls.values()] if first else []
    for host in (host for host in addresses if host in groups.control_planes[1:]):
        own = addresses[host].difference(_OWN_HOST)
        if first and (server := next((each for each in servers if host_in(each) in own), "")):
            message = (
                f"admin.conf on {first.host} leads to {server}, which is {host}; kubectl would fail after its reset"
            )
            fix = f"set `server:` in admin.conf on {first.host} to that host's own API server, and run cluster.yml"
            yield problem(Status.FAIL, "api_address", message, fix=fix, subject=host)
        if state and host_in(state.discovery_server) in own:
            message = f"cluster-info sends new nodes to {state.discovery_server}, which is {host}"
            fix = "name another control-plane host there: `kubectl edit configmap -n kube-public cluster-info`"
            yield problem(Status.WARN, "discovery_address", message, fix=fix, subject=host)


@part_of(quorum)
def etcd_answers(etcd: EtcdAnswer) -> Iterator[Finding]:
    answer, host = etcd.answer, etcd.host
    if answer is None:
        message = "the members of etcd were not read, as only kubespray's remove-node.yml says how to ask for them"
        fix = "see `etcdctl endpoint health --cluster` yourself, and add remove.quorum to scaleguard_skip"
        yield problem(Status.UNKNOWN, "no_etcdctl", message, fix=fix)
    elif not isinstance(answer, Etcd):
        message = f"the members of etcd could not be read on {host}: {answer.message}"
        yield problem(Status.UNKNOWN, answer.cause, message, fix=f"bring {host} back", root=no_answer_from(host))
    elif answer.failure:
        stops = etcd.is_needed and not answer.members
        message = f"on {host}, {answer.failure}" + ("; remove-node.yml would stop there, after the drain" * stops)
        fix = f"repair etcd and etcdctl on {host}, or put a working host first in the group etcd"
        yield problem(Status.FAIL if stops else Status.UNKNOWN, "etcd_unread", message, fix=fix, subject=host)


@part_of(quorum)
def members_are_found(etcd: Membership) -> Iterator[Finding]:
    for host, seat in etcd.seats.items():
        yield from _seat(host, seat, etcd)
        if seat.member and seat.has_events_member:
            message = (
                f"remove-node.yml leaves the member of {host} in the etcd cluster for events, where it will be dead"
            )
            fix = "afterwards remove it with `etcdctl --endpoints https://127.0.0.1:2383 member remove`"
            yield problem(Status.WARN, "events_member", message, fix=fix, subject=host)


def _seat(host: str, seat: Seat, etcd: Membership) -> Iterator[Finding]:
    member, search = seat.member, etcd.search
    subject, url = (_name(member), member.peer_urls[0]) if member else (host, "https://ADDRESS:2380")
    give = f"set etcd_peer_url={url}" if search.by_peer_url else f"set ip={host_in(url).replace('address', 'ADDRESS')}"
    give += f" for {host}; `etcdctl member list` shows each member's address"
    if not seat.in_group:
        if member:
            message = (
                f"{host} runs the etcd member {subject}, but is not in the group etcd, so a dead member would stay"
            )
            fix = "list the control-plane hosts in the group etcd"
            yield problem(Status.FAIL, "member_stays", message, fix=fix, subject=subject)
    elif seat.node_lookup_fails:
        message = (
            f"to find the etcd member of {host}, this kubespray takes node for the name of one Node, and would fail"
        )
        fix = "remove one etcd host at a time, named as its Node is; or use kubespray 2.29 or later"
        yield problem(Status.FAIL, "member_lookup", message, fix=fix, subject=subject)
    elif not seat.sought:
        message = f"remove-node.yml would stop after the drain, as it does not know the etcd address of {host}"
        yield problem(Status.FAIL, "no_peer_address", message, fix=give, subject=subject)
    elif member and list(seat.found) != [member]:
        found = some([_name(each) for each in seat.found]) or "none"
        message = (
            f"{host} is the etcd member {subject} at {url}, but remove-node.yml looks for {seat.sought} and finds "
        )
        fix = (
            give if len(seat.found) < 2 else f"first run `etcdctl member remove {member.id}`, or use a newer kubespray"
        )
        yield problem(Status.FAIL, "member_not_found", message + found, fix=fix, subject=subject)
    elif not seat.found:
        status, effect = (Status.FAIL, "would stop") if search.needs_member else (Status.WARN, "will remove none")
        message = f"etcd has no member at {seat.sought}, the address of {host}, so remove-node.yml {effect}"
        fix = f"if its member was removed before, take {host} out of the group etcd; if not, {give}"
        yield problem(status, "no_member", message, fix=fix, subject=host)


@part_of(quorum)
def majority(etcd: Membership) -> Iterator[Finding]:
    voters = [each for each in etcd.members if not each.learner]
    if any(each.healthy is None for each in voters):
        return
    seats = etcd.seats.values()
    removed = [each for each in voters if any(seat.in_group and each in seat.found for seat in seats)]
    stopped = {*removed, *(seat.member for seat in seats)}
    left = [each for each in voters if each not in removed]
    dead = [each for each in left if not each.healthy or each in stopped]
    standing = f"etcd would be left with {counted(len(left), 'member')}"
    names = some([_name(each) for each in dead])
    if len(left) - len(dead) <= len(left) // 2:
        message = f"{standing}, of which {len(left) - len(dead)} would work; it needs {len(left) // 2 + 1}"
        fix = f"first repair or remove {names}" if dead else "keep at least one member"
        yield problem(Status.FAIL, "quorum_lost", message + (f" (down: {names})" if dead else ""), fix=fix)
    elif removed or not dead:
        fine = passed(f"{standing}, all healthy", members=[_name(each) for each in left])
        yield from or_else(fine, _risks(voters, removed, dead) if removed else ())


def _risks(voters: Sequence[Member], removed: Sequence[Member], dead: Sequence[Member]) -> Iterator[Finding]:
    left, live = len(voters) - len(removed), sum(bool(each.healthy) for each in removed)
    # kubespray removes all at once. etcd refuses to give up a live member that it needs because of a dead one.
    if live and sum(bool(each.healthy) for each in voters) - live <= (len(voters) - live) // 2:
        first = some([_name(each) for each in removed if not each.healthy])
        message = f"etcd refuses to remove a live member while {first} is down, so the run may stop after the drain"
        yield problem(Status.WARN, "member_order", message, fix="remove the dead hosts first, in a run of their own")
    for member in dead:
        message = f"the etcd member {_name(member)} is down, and stays"
        yield problem(Status.WARN, "dead_member", message, fix="repair or remove it next", subject=_name(member))
    if left % 2 == 0:
        message = f"etcd will have {left} members, which survive the loss of no more than {left - 1} would"
        fix = "add or remove one more; until then kubespray's playbooks need -e ignore_assert_errors=true"
        yield problem(Status.WARN, "even_members", message, fix=fix)


def _name(member: Member) -> str:
    return member.name or member.id

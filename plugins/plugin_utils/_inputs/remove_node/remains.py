# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What is left after remove-node.yml, once there is no more to wait for."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ....module_utils._core.durations import spoken
from ....module_utils._core.records import from_plain
from ....module_utils._core.redaction import redact
from ....module_utils._core.wording import printable, some
from ....module_utils._kube.removal.remains import Remains, RemainsQuestion, Remnant, Standing, read_remains
from ....module_utils._kube.state import PATIENCE
from ....module_utils._probes.host.etcd import Etcd
from ..._ansible.controller import say
from ..._engine.inputs import BlockedError, Each, Host, Hosts, MissingError, Wanted, provides
from ..._engine.remote import Unreachable
from ..._plan.kubespray.removal import Removal
from ..cluster import ClusterAccess
from ..pre_remove.etcd import ask_etcd
from ..removal_record import RemovalRecord, RemovedHost
from ..run import Run

_SLICE = 14.0


@dataclass(frozen=True)
class Reading:
    remains: Remains | None
    access: ClusterAccess


@dataclass(frozen=True)
class Left:
    """A host's share."""

    remnants: Sequence[Remnant]
    workloads: Sequence[Standing] | None
    """None if they were not known before."""
    waited: float
    blocks_unseen: bool = False
    is_cut_short: bool = False
    """Whether a Node remains, so that nothing was waited for."""


@dataclass(frozen=True)
class EtcdAfterwards:
    host: str
    answer: Etcd | Unreachable | None


@provides
def record(run: Run) -> RemovalRecord:
    return from_plain(RemovalRecord, run.arguments["before"])


@provides
def removed_hosts(before: RemovalRecord) -> Hosts:
    return Hosts(tuple(each.host for each in before.hosts if each.host not in before.dropped))


@provides
def removed_host(host: Host, before: RemovalRecord) -> RemovedHost:
    return next(each for each in before.hosts if each.host == host)


@provides
def reading(run: Run, before: RemovalRecord, hosts: Hosts, wanted: Each[Wanted]) -> Reading:
    nodes = tuple(each.node for each in before.hosts if each.host in hosts and each.node)
    counts = ((each, sum(host in hosts for host in each.hosts)) for each in before.workloads or ())
    workloads = tuple(Standing(each.workload, each.elsewhere + count) for each, count in counts if count)
    timeout = run.settings().ready_timeout if any(Left in each for each in wanted.values()) else 0
    question, deadline = RemainsQuestion(nodes, workloads), time.monotonic() + timeout

    def tell(awaited: str) -> None:
        line = f"remove_node: {spoken(max(deadline - time.monotonic(), 0))} left: waiting for {awaited}"
        say(printable(redact(line, {*nodes, *hosts})))

    while True:
        ask = partial(run.cluster.ask, read_remains, question, seconds=_SLICE + PATIENCE * run.settings().probe_timeout)
        remains = run.cluster.retry(ask, deadline, lambda _place: tell("the API server"))
        if remains is None or remains.is_settled or time.monotonic() + 2 >= deadline:
            return Reading(remains, run.cluster.access())
        late = [str(each.workload) for each in remains.workloads if each.ready < each.wanted]
        tell(some([*late, *(each.name for each in remains.remnants)], 3))
        question = replace(question, seconds=min(_SLICE, deadline - time.monotonic()))


@provides
def access(read: Reading) -> ClusterAccess:
    return read.access


@provides
def left(run: Run, removed: RemovedHost, before: RemovalRecord, read: Reading) -> Left:
    if (remains := read.remains) is None:
        raise BlockedError("cluster.health")
    own = {each.workload for each in before.workloads or () if removed.host in each.hosts}
    return Left(
        [each for each in remains.remnants if each.node == removed.node],
        None if before.workloads is None else [each for each in remains.workloads if each.workload in own],
        run.settings().ready_timeout,
        remains.blocks_unseen,
        remains.has_node,
    )


@provides
def etcd_afterwards(run: Run, before: RemovalRecord, hosts: Hosts) -> EtcdAfterwards:
    host = next((each.host for each in before.hosts if each.host in hosts and each.member), None)
    if host is None:
        raise MissingError
    plan = Removal(run.kubespray)
    asked = ask_etcd(run, plan, plan.variables(run.planner.variables(host)))
    return EtcdAfterwards(asked.host, asked.call.answer() if asked.call else None)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the nodes that are expected have registered.

An inventory host has no grace; the alert's `for` is that. A NodeClaim's or Machine's grace starts at its creation, and
again when a Machine is provisioned. A MachinePool's starts at the last change of its spec, which includes each new
instance.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import counted
from ....module_utils._kube.watch.model import MACHINE, MACHINE_POOL, NODE_CLAIM, NODES, Kind, Step, Watch, resource
from ..._engine.checks import check, part_of
from ..._inputs.join_watch.watch import AbsentHosts, Grace, HostCount, UnnamedHosts
from ..._inputs.run import no_node_name
from ._wording import not_seen, overdue_finding, unread


@check(
    "join.missing",
    "Every inventory host, NodeClaim, Machine and MachinePool replica has registered as a Node.",
    fix="For an inventory host, run `pre_scale` with `--limit` on it. For a machine, read its cloud-init and kubelet "
    "logs; if it has no instance, check the provider's quota and the bootstrap provider's log.",
)
def missing(watch: Watch, grace: Grace, expected: HostCount, absent_hosts: AbsentHosts) -> Iterator[Finding]:
    if not expected:
        yield skipped("no_inventory", "no host is in kube_node or kube_control_plane", subject="inventory")
    elif NODES in watch.unread:
        yield unread(NODES, watch.unread[NODES])
    elif absent_hosts:
        message = "the host is in the inventory, but the cluster has no Node for it"
        fix = (
            "run scaleguard.kube.pre_scale with --limit on it to learn what stops the join, such as an expired token; "
            "or take it out of the inventory"
        )
        yield replace(problem(Status.FAIL, "no_node", message, fix=fix, kind="host"), hosts=tuple(absent_hosts))
    else:
        yield passed(f"the cluster has a Node for the inventory's {counted(expected, 'host')}", subject="inventory")
    for kind in (NODE_CLAIM, MACHINE, MACHINE_POOL):
        yield from _registered(watch, kind, grace)


@part_of(missing)
def unnamed(hosts: UnnamedHosts) -> Iterator[Finding]:
    return (replace(no_node_name(why), hosts=(host,)) for host, why in hosts.items())


def _registered(watch: Watch, kind: Kind, grace: float) -> Iterator[Finding]:
    if not watch.has_read(resource(kind)):
        yield not_seen(watch, resource(kind))
        return
    waiting = [each for each in watch.waiting if each.ref.kind == kind and each.step is not Step.INITIALIZATION]
    overdue = [each for each in waiting if watch.now - each.since >= grace]
    yield from (overdue_finding(each, watch.now) for each in overdue)
    if not overdue:
        message = f"no {kind.name} has waited {spoken(grace)} for a Node"
        yield passed(message, subject=resource(kind), on_their_way=len(waiting))

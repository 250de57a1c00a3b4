# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a removed node has left nothing behind, and its workloads are back."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import counted
from ....module_utils._kube.removal.remains import ATTACHMENT, BLOCK, NODE, Standing
from ....module_utils._kube.removal.workloads import is_built_in
from ....module_utils._probes.host.etcd import Etcd
from ..._engine.checks import check, part_of
from ..._inputs.removal_record import RemovedHost
from ..._inputs.remove_node.remains import EtcdAfterwards, Left
from ._wording import in_namespace

_REMNANTS = {
    NODE: (
        "the Node {name} still exists",
        "correct what failed above and run again; or stop the host's kubelet, and `kubectl delete node {name}`",
    ),
    ATTACHMENT: (
        "the volume {name} is still attached to {node}",
        "Kubernetes detaches it by force after 6 minutes; if it stays, see `kubectl get volumeattachments`",
    ),
    BLOCK: (
        "the address block {name} still belongs to {node}",
        "see that calico-kube-controllers or cilium-operator runs, which frees it",
    ),
}


@check(
    "remove.gone",
    "The Node, its etcd member, volume attachments and address blocks are gone, and its workloads are Ready again.",
    fix="Delete what the finding names, and see why the pod is not Ready. Then take the host out of the inventory.",
)
def gone(removed: RemovedHost, left: Left) -> Iterator[Finding]:
    has_node = any(each.kind == NODE for each in left.remnants)
    if left.is_cut_short and not has_node:
        yield passed(f"the Node {removed.node} is gone", subject=removed.node)
    if left.is_cut_short:
        yield from _remnants(left, NODE)
        yield skipped("not_awaited", "volumes, address blocks and workloads were not waited for, as a Node remains")
    else:
        back = f"{counted(len(left.workloads or ()), 'workload')} Ready again"
        fine = passed(f"the Node {removed.node} and what belonged to it are gone; {back}", subject=removed.node)
        yield from or_else(fine, _remnants(left, ATTACHMENT, BLOCK), _workloads(left))
    if left.blocks_unseen:
        yield skipped("blocks_unseen", "Calico keeps its address blocks in etcd, where they were not looked for")
    if not has_node:
        message = "the host is still in the inventory, so the next cluster.yml or scale.yml would add it again"
        fix = "take it out, unless you are replacing it under the same name"
        fix += "; then run cluster.yml, so that the other hosts forget its etcd member" if removed.member else ""
        yield problem(Status.WARN, "in_inventory", message, fix=fix)


def _remnants(left: Left, *kinds: str) -> Iterator[Finding]:
    for each in (each for each in left.remnants if each.kind in kinds):
        message, fix = (text.format(name=each.name, node=each.node) for text in _REMNANTS[each.kind])
        yield problem(Status.FAIL, f"{each.kind}_remains", message, fix=fix, subject=each.name)


def _workloads(left: Left) -> Iterator[Finding]:
    if left.workloads is None:
        message = "the node's workloads could not be read before the removal, so it is not known whether they are back"
        yield problem(Status.UNKNOWN, "not_recorded", message, fix="look at `kubectl get pods -A`")
    yield from (_not_back(each, left.waited) for each in left.workloads or () if each.ready < each.wanted)


def _not_back(standing: Standing, waited: float) -> Finding:
    """An operator may have meant not to replace its pod."""
    workload = standing.workload
    seen = f"{counted(standing.ready, 'Ready pod')} after {spoken(waited)}; expected {standing.wanted}"
    message = f"the {workload.kind} {workload} has {seen}" + (f": {standing.why}" if standing.why else "")
    fix = f"`kubectl describe {workload.kind.lower()} {in_namespace(str(workload))}` shows more"
    status = Status.FAIL if is_built_in(workload) else Status.WARN
    return problem(status, "workload_not_ready", message, fix=fix, subject=str(workload))


@part_of(gone)
def member_gone(removed: RemovedHost, afterwards: Callable[[], EtcdAfterwards]) -> Iterator[Finding]:
    look = "see `etcdctl member list` yourself"
    if removed.member is None:
        message = "the members of etcd could not be read before the removal, so this host's is not known"
        yield problem(Status.UNKNOWN, "not_recorded", message, fix=look)
    if not removed.member:
        return
    host, etcd = afterwards().host, afterwards().answer
    if not (isinstance(etcd, Etcd) and etcd.members):
        why = etcd.failure if isinstance(etcd, Etcd) else etcd.message if etcd else "no task runs etcdctl"
        yield problem(Status.UNKNOWN, "etcd_unread", f"etcd could not be asked on {host}: {why}", fix=look)
    elif member := next((each for each in etcd.members if each.id == removed.member), None):
        message, fix = f"{member.name} is still a member of etcd", f"on {host}: `etcdctl.sh member remove {member.id}`"
        yield problem(Status.FAIL, "member_remains", message, fix=fix, subject=member.name)
    else:
        yield passed(f"its etcd member is gone, and {len(etcd.members)} are left", subject=removed.member)

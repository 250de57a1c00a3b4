# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether remove-node.yml will remove the hosts and Nodes that the operator means."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
from ..._engine.checks import check, part_of
from ..._engine.settings import nearest
from ..._inputs.pre_remove.cluster import ClusterId, Match
from ..._inputs.pre_remove.gate import CanConfirm
from ..._inputs.pre_remove.hosts import Choice
from ..._inputs.pre_remove.needed import FirstControlPlane

_NO_HOST = "no host is named for removal"
_GIVE = "name the hosts as the inventory does: -e node=worker3,worker4"


@check(
    "remove.scope",
    "`node` names hosts of the inventory, and kubespray would drain and delete the Node of each.",
    fix="Give `-e node=a,b` with the inventory's names, and keep the hosts in it until they are removed. Set "
    "`kube_override_hostname` to the name of the Node.",
)
def scope(chosen: Choice) -> Iterator[Finding]:
    root = "" if chosen.hosts else _NO_HOST
    if not chosen.terms:
        seen = (
            "is set in the inventory, where a play's hosts cannot read it" if chosen.only_in_inventory else "is empty"
        )
        message = f"node {seen}; without it remove-node.yml stops, or before release 2.28 removes every node"
        yield problem(Status.FAIL, "no_node_given", message, fix=_GIVE, root=root)
    for term in chosen.unmatched:
        fix = f"{nearest(term, chosen.known)} A host must stay in the inventory until it is removed"
        message = f"node has '{term}', which names no host of the inventory"
        yield problem(Status.FAIL, "unknown_host", message, fix=fix, subject=term, root=root)
    if chosen.left_out:
        message = f"--limit leaves out {some(chosen.left_out)}, which remove-node.yml would pass over silently"
        yield problem(Status.FAIL, "outside_limit", message, fix="add it to --limit, or drop --limit", root=root)
    elif chosen.terms and not (chosen.hosts or chosen.unmatched):
        message = f"node is '{','.join(chosen.terms)}', which leaves no host"
        yield problem(Status.FAIL, "unknown_host", message, fix=_GIVE, root=root)


@part_of(scope)
def node_of_host(found: Match) -> Iterator[Finding]:
    name, drained, own = found.name, found.drained, found.own
    if own and own != drained:
        effect = "drain and delete that one" if drained else "find none, and reset the host with its pods still on it"
        message = f"the host is the Node {own.name}, but remove-node.yml looks for '{name}', and would {effect}"
        fix, root = f"set kube_override_hostname: {own.name} for the host", "another Node would be drained"
        yield problem(Status.FAIL, "other_name", message, fix=fix, subject=own.name, root=root)
    elif other := found.reset_instead:
        message = f"the host's address now leads to the working Node {other.name}, which remove-node.yml would reset"
        fix = "correct ansible_host; if this host is gone, add -e reset_nodes=false"
        yield problem(Status.FAIL, "address_reused", message, fix=fix, subject=other.name)
    elif drained is None:
        fix = "nothing, if it was removed before or only runs etcd; else set kube_override_hostname to its Node's name"
        yield problem(Status.WARN, "no_node", f"there is no Node {name}, so none is drained", fix=fix, subject=name)
    elif not found.is_node_host:
        message = f"the host is not in kube_node or kube_control_plane, so the Node {name} would not be deleted"
        fix = "keep the host in its groups until it is removed"
        yield problem(Status.FAIL, "not_in_group", message, fix=fix, subject=name)
    elif found.is_elsewhere:
        message = f"the Node {name} is at {drained.addresses[0]}, and the host that would be reset is another machine"
        fix = "correct ansible_host; if it leads to the replacement already, add -e reset_nodes=false"
        yield problem(Status.WARN, "other_machine", message, fix=fix, subject=name)
    else:
        yield passed(f"the Node {name} will be drained and deleted", subject=name)


@part_of(scope)
def same_cluster(first: FirstControlPlane | None, judged: Callable[[], ClusterId]) -> Iterator[Finding]:
    """Kubespray drains with admin.conf, whatever scaleguard_kubeconfig says; and many clusters have a node3."""
    if first and any(each.cluster_id and each.cluster_id != judged() for each in first.kubectls.values()):
        message = (
            f"scaleguard_kubeconfig leads to another cluster than that of {first.host}, so the wrong one was judged"
        )
        fix = "set scaleguard_kubeconfig and scaleguard_context to the cluster of this inventory"
        yield problem(Status.FAIL, "other_cluster", message, fix=fix)


@part_of(scope)
def confirmation(possible: CanConfirm) -> Iterator[Finding]:
    if not possible:
        message = "remove-node.yml will ask for a confirmation, and this run has no terminal to give it"
        yield problem(Status.FAIL, "no_confirmation", message, fix="add -e skip_confirmation=true")

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the hosts answer that remove-node.yml runs tasks on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import counted, some
from ..._engine.checks import check, part_of
from ..._engine.inputs import Host
from ..._engine.remote import Unreachable
from ..._inputs.pre_remove.cluster import Leaving
from ..._inputs.pre_remove.etcd import EtcdAnswer
from ..._inputs.pre_remove.hosts import Answers
from ..._inputs.pre_remove.needed import Bystanders, FirstControlPlane
from ..._plan.kubespray.checkout import Kubespray
from ..host.access import why_unreachable
from ._wording import FOR_A_DEAD_HOST, no_answer_from


@check(
    "remove.access",
    "Each host that remove-node.yml runs tasks on answers: the one to reset, the first control plane, the first etcd "
    "host, and those that it bootstraps.",
    fix=f"For a dead host, add `{FOR_A_DEAD_HOST}`. Put a working host first in "
    "`kube_control_plane` and `etcd`. Leave other dead hosts out with `--limit`.",
)
def access(host: Host, _found: Kubespray, answers: Answers, leaving: Leaving | None) -> Iterator[Finding]:
    answer = answers.get(host)
    if isinstance(answer, Unreachable):
        why = why_unreachable(answer, gets_python=True, host=host)
        is_alive = leaving and leaving.node.ready and answer.cause not in ("timeout", "unreachable")
        fix = f"if the host is dead or was reinstalled, add {FOR_A_DEAD_HOST}; if not, {why.fix}"
        if why.status is Status.WARN:
            why = replace(why, message="the host has no Python, which kubespray will install in order to reset it")
        yield replace(why, fix=why.fix if is_alive else fix)
    elif answer and answer.facts.get("effective_user_id"):
        message = "modules do not run as root on the host, and remove-node.yml needs root to reset it"
        yield problem(Status.WARN, "become", message, fix="run with --become, and without ansible_become_user")
    elif answer:
        yield passed("the host answers, and can be reset")
    elif leaving and leaving.node.ready:
        message = "reset_nodes is false, but the kubelet runs; it will register the Node again when it next starts"
        fix = "leave reset_nodes out, or switch the machine off afterwards"
        yield problem(Status.WARN, "not_reset", message, fix=fix)
    else:
        yield skipped("not_reset", "reset_nodes is false, so remove-node.yml does not contact the host")


@part_of(access)
def control_plane(first: FirstControlPlane) -> Iterator[Finding]:
    if not first.host:
        message = "the group kube_control_plane has no host, so remove-node.yml would not drain or delete any Node"
        yield problem(Status.FAIL, "no_control_plane", message, fix="list the control plane in kube_control_plane")
    else:
        fine = passed(f"{first.host}, the first control-plane host, answers", subject=first.host)
        yield from or_else(fine, _of_control_plane(first))


def _of_control_plane(first: FirstControlPlane) -> Iterator[Finding]:
    host, role = first.host, f"remove-node.yml runs kubectl on {first.host}, the first of kube_control_plane"
    if first.lost:
        yield _first_host_lost(host, "kube_control_plane", role, first.lost)
        return
    for command, found in first.kubectls.items():
        if not (found.has_kubectl and found.server):
            seen = "finds no kubeconfig" if found.has_kubectl else "is not there"
            fix = f"give the hosts that are removed the bin_dir and kube_config_dir of {host}, and run with --become"
            message = f"{role}, but `{' '.join(command)}` {seen}"
            yield problem(Status.FAIL, "no_kubectl", message, fix=fix, subject=host)
            return
    if first.failure or any(each.cluster_id == "" for each in first.kubectls.values()):
        why = first.failure.message if first.failure else "it cannot read the cluster with admin.conf"
        fix = f"repair {host} and the server in its admin.conf, or put a working host first in kube_control_plane"
        yield problem(Status.FAIL, "first_control_plane", f"{role}: {why}", fix=fix, subject=host)


@part_of(access)
def etcd_host(etcd: EtcdAnswer) -> Iterator[Finding]:
    if etcd.is_needed and isinstance(etcd.answer, Unreachable):
        role = f"remove-node.yml runs etcdctl on {etcd.host}, the first of etcd"
        yield _first_host_lost(etcd.host, "etcd", role, etcd.answer)


@part_of(access)
def other_hosts(others: Bystanders) -> Iterator[Finding]:
    limit = f"--limit {','.join(others.named)}"
    for host, lost in others.lost.items():
        why = why_unreachable(lost, gets_python=False, host=host)
        message = f"remove-node.yml first bootstraps every host, and would stop at {host}: {why.message}"
        fix = f"bring {host} back, or leave it out with {limit}"
        yield problem(why.status, "other_host", message, fix=fix, subject=host, root=no_answer_from(host))
    if others.answered:
        yield passed(f"the other hosts that remove-node.yml bootstraps answer: {some(others.answered)}")
    if others.unasked:
        count = counted(len(others.unasked), "more host")
        yield skipped("not_asked", f"remove-node.yml bootstraps {count}, which were not asked; {limit} spares them")


def _first_host_lost(host: str, group: str, role: str, lost: Unreachable) -> Finding:
    why = why_unreachable(lost, gets_python=False, host=host)
    fix = f"{why.fix}; if {host} is dead, put a working host first in {group}"
    cause, root = f"first_{group.removeprefix('kube_')}", no_answer_from(host)
    return problem(why.status, cause, f"{role}, and {why.message}", fix=fix, subject=host, root=root)

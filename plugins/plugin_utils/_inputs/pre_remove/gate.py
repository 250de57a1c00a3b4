# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the playbook `remove_node` needs beside the checks of pre_remove."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NewType

from ....module_utils._kube.removal.model import LeavingPod, RemovalState, Workload
from ....module_utils._kube.removal.remains import RemainsQuestion, Standing, read_remains
from ....module_utils._kube.removal.workloads import is_built_in
from ....module_utils._kube.state import PATIENCE
from ..._ansible.controller import roles_path
from ..._ansible.terminal import can_prompt
from ..._engine.inputs import Each, Hosts, MissingError, provides
from ..._plan.kubespray.checkout import OPTION, find_kubespray
from ..._plan.kubespray.entry import require_same
from ..._plan.kubespray.variables import RemovalVariables
from ..removal_record import Displaced, RemovalRecord, RemovedHost
from ..run import Run
from .cluster import Match
from .etcd import EtcdAnswer, Membership

GATE = "remove_gate"

CanConfirm = NewType("CanConfirm", bool)
"""Whether remove-node.yml will get its `yes`, or not ask for one."""


class SameKubespray:
    """The kubespray that is checked is the one that will run."""


@provides
def same_kubespray(run: Run) -> SameKubespray:
    given = str(run.inventory.outside.command_line().optional(OPTION) or "").strip()
    require_same(find_kubespray(given, roles_path()), run.kubespray, run.inventory.first_worker)
    return SameKubespray()


@provides
def can_confirm(run: Run, variables: Each[RemovalVariables]) -> CanConfirm:
    """The question is put once, with the variables of the first host."""
    if run.stage != GATE or run.check_mode or not variables:
        raise MissingError
    return CanConfirm(next(iter(variables.values())).skip_confirmation or can_prompt())


@provides
def record(
    run: Run,
    hosts: Hosts,
    state: RemovalState | None,
    matches: Each[Match],
    etcd: EtcdAnswer | None,
    members: Membership | None,
) -> RemovalRecord:
    def removed(host: str) -> RemovedHost:
        node = matches[host].own if host in matches else None
        seat = members.seats.get(host) if members else None
        member = None if etcd and not members else seat.member.id if seat and seat.member else ""
        return RemovedHost(host, node.name if node else run.node_name(host), member)

    all_removed = tuple(map(removed, hosts))
    return RemovalRecord(all_removed, _displaced(run, state, all_removed) if state else None)


def _displaced(run: Run, state: RemovalState, removed: Sequence[RemovedHost]) -> tuple[Displaced, ...] | None:
    """Each workload should again have the Ready pods that it has elsewhere, and one for each that must move."""
    silent, hosts = {node.name for node in state.nodes if node.silent}, {each.node: each.host for each in removed}
    moving: dict[Workload, list[LeavingPod]] = {}
    for pod in state.pods:
        if pod.workload and pod.moves and (pod.ready or pod.node in silent) and not _belongs_to_node(pod):
            moving.setdefault(pod.workload, []).append(pod)
    if not moving:
        return ()
    question = RemainsQuestion(tuple(hosts), tuple(Standing(workload, 0) for workload in moving))
    now = run.cluster.ask(read_remains, question, seconds=PATIENCE * run.settings().probe_timeout)
    if now is None:
        return None
    return tuple(
        Displaced(each.workload, each.ready, tuple(hosts.get(pod.node, "") for pod in moving[each.workload]))
        for each in now.workloads
    )


def _belongs_to_node(pod: LeavingPod) -> bool:
    """As an operator's agent does. Where that is a Deployment, it shows afterwards whether it is still wanted."""
    return bool(pod.tied_by and pod.workload and not is_built_in(pod.workload))

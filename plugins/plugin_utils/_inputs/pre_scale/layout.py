# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The inventory's groups and names, and what kubespray demands of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..._ansible.dynamic_groups import OLD_NAMES
from ..._engine.inputs import Each, provides
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.defects import kubeadm_runs_etcd
from ..._plan.kubespray.features import GroupRules
from ..._plan.kubespray.host import NAME
from ..._plan.kubespray.variables import HostVariables
from ..run import Run


@dataclass(frozen=True)
class NewHost:
    """A new host."""

    name: str
    node_name: str
    name_is_asserted: bool = False
    """Whether kubespray holds the inventory name to the rule for node names too."""
    in_cluster_group: bool = True
    """Whether kubespray's own plays will find it in k8s_cluster."""
    no_name: str = ""
    """Why `node_name` is not known."""


@dataclass(frozen=True)
class Layout:
    members: Sequence[NewHost]
    untranslated: Sequence[str] = ()
    """Hosts of kube-master that will not be in kube_control_plane."""
    empty: Sequence[str] = ()
    """Groups that kubespray wants a host in, and that have none."""
    etcd_size: int | None = None
    """None where kubespray does not mind."""


@provides
def layout(run: Run, variables: Each[HostVariables]) -> Layout:
    def member(host: str) -> NewHost:
        return NewHost(host, run.node_name(host), no_name=run.why_no_node_name(host))

    if not (run.kubespray and variables):
        # Plain kubeadm names a node after the machine, whatever the inventory calls it.
        return Layout([member(host) for host, own in variables.items() if own.written(NAME)])
    kubespray, first = run.kubespray, next(iter(variables.values()))
    rules = GroupRules() if first.ignore_assert_errors else kubespray.features.group_rules
    wanted = [group for group in rules.not_empty if group != "etcd" or not kubeadm_runs_etcd(first)]
    return Layout(
        [
            replace(
                member(host),
                name_is_asserted=rules.dns_names,
                in_cluster_group=_in_cluster(run, kubespray, host),
            )
            for host in variables
        ],
        untranslated=run.inventory.only_under_old_name("kube_control_plane"),
        empty=[group for group in wanted if not run.inventory.group(group)],
        etcd_size=len(run.inventory.declared_group("etcd")) if rules.odd_etcd else None,
    )


def _in_cluster(run: Run, kubespray: Kubespray, host: str) -> bool:
    """Whether kubespray will have it in k8s_cluster."""
    by_old_name = kubespray.features.cluster_group_by_old_name
    return not run.inventory.own_groups[host].isdisjoint(
        ("k8s_cluster", OLD_NAMES["k8s_cluster"] if by_old_name else "kube_node")
    )

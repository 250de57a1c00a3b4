# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether kubespray and Kubernetes accept the inventory's groups and names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._inputs.pre_scale.layout import Layout, NewHost
from ..._inputs.run import no_node_name

_DNS_NAME = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_LONGEST = 63
"""Of a label's value. The kubelet puts the node's name into kubernetes.io/hostname."""
_RULE = "lower-case letters, digits, '-' and '.', with a letter or digit at each end"


@check(
    "inventory.groups",
    "Group names and host names are ones that this kubespray and Kubernetes accept.",
    fix="Fill `kube_control_plane`, `kube_node` and `etcd` (an odd number) under those names, with `kube_node` in "
    "`k8s_cluster`. Give hosts lower-case DNS names.",
)
def groups(layout: Layout) -> list[Finding]:
    findings = list(_layout(layout))
    findings += [replace(each, hosts=(member.name,)) for member in layout.members for each in _member(member)]
    return findings or [passed("the groups and names are accepted")]


def _layout(layout: Layout) -> Iterator[Finding]:
    if layout.untranslated:
        message = (
            f"kube_control_plane will lack {some(layout.untranslated)}, "
            "as kubespray translates the old group name kube-master only for hosts inside --limit"
        )
        fix, root = "rename kube-master to kube_control_plane", "the inventory has the old group name kube-master"
        yield problem(Status.FAIL, "old_group_name", message, fix=fix, root=root)
    for group in layout.empty:
        message = f"the group {group} has no host, which kubespray refuses"
        yield problem(Status.FAIL, "empty_group", message, fix=f"list the cluster's hosts in {group}", subject=group)
    if layout.etcd_size and layout.etcd_size % 2 == 0:
        message = f"etcd has {layout.etcd_size} hosts, and kubespray refuses an even number"
        fix = "list all of etcd's members; while there really is an even number, set ignore_assert_errors: true"
        yield problem(Status.FAIL, "even_etcd", message, fix=fix, subject="etcd")


def _member(member: NewHost) -> Iterator[Finding]:
    if not member.in_cluster_group:
        message = "this kubespray will not put the host into k8s_cluster, and so will skip its facts and downloads"
        fix = "call the group kube_node, and make it a child of k8s_cluster"
        yield problem(Status.FAIL, "not_in_k8s_cluster", message, fix=fix)
    if member.name_is_asserted and not _DNS_NAME.fullmatch(member.name):
        message = f"kubespray refuses the inventory name {member.name}; expected {_RULE}"
        yield problem(
            Status.FAIL, "bad_host_name", message, fix="rename the host, and keep its address in ansible_host"
        )
    elif member.no_name:
        yield no_node_name(member.no_name)
    elif not _DNS_NAME.fullmatch(member.node_name) or len(member.node_name) > _LONGEST:
        message = f"Kubernetes refuses the node name {member.node_name}; expected at most {_LONGEST} {_RULE}"
        yield problem(Status.FAIL, "bad_node_name", message, fix="rename the host, or set kube_override_hostname")

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the provider allows the way in which a pool is changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ..._engine.checks import check
from ..._inputs.pool_check.formats.model import CONTROL_PLANE, Change, Fate, Provider
from ._wording import steps, unknown_values


@check(
    "pool.operation",
    "An AKS pool comes and goes by its own resource; an EKS Anywhere control plane stays odd.",
    fix="Add an AKS pool as an `agentPools` resource, and remove one with `az aks nodepool delete`. For EKS Anywhere, "
    "give the control plane an odd count, and save the YAML as UTF-8.",
)
def operation(changes: Sequence[Change]) -> Iterator[Finding]:
    for change in changes:
        if change.provider is Provider.AKS:
            yield from unknown_values(change)
            yield from _agent_pools(change)
        elif change.provider is Provider.EKS_ANYWHERE:
            yield from _cluster_spec(change)
        else:
            yield skipped("other_provider", "only for AKS and EKS Anywhere")


def _agent_pools(change: Change) -> Iterator[Finding]:
    if change.fate is Fate.DELETED:
        message = "the deployment deletes the cluster with all its pools, as it is not in the template"
        fix = "deploy with --mode Incremental, or declare the cluster in the template"
        yield problem(Status.FAIL, "cluster_deleted", message, fix=fix, subject=change.cluster)
        return
    if change.fate is Fate.CREATED:
        yield passed("the cluster is new, so agentPoolProfiles may have any pool", subject=change.cluster)
    yield from (passed(f"{name}: removed as its own resource", subject=change.subject(name)) for name in change.removed)
    for name, pool in change.after.items():
        if pool.inline and name not in change.before and change.fate is Fate.KEPT:
            message = f"{name} is new in agentPoolProfiles; AKS refuses to add a pool in an existing cluster's own PUT"
            fix = steps(
                change,
                [name],
                f"take {name} out of agentPoolProfiles; the cluster has {', '.join(change.before)}",
                f"add {name} with count {pool.count} as a Microsoft.ContainerService/managedClusters/agentPools"
                " resource, or with az aks nodepool add",
            )
            yield problem(Status.FAIL, "added_inline", message, fix=fix, subject=change.subject(name))
        else:
            yield passed(f"{name}: {change.counts(name)}", subject=change.subject(name))
    if not (change.gaps or change.partial) and any(pool.inline for pool in change.after.values()):
        for name in (name for name in change.before if name not in (*change.after, *change.removed)):
            message = (
                f"{name} is in the cluster but not in the file; leaving it out of agentPoolProfiles removes nothing"
            )
            fix = f"to remove it: az aks nodepool delete --name {name}; to keep it, declare it in the file"
            yield problem(Status.WARN, "left_out", message, fix=fix, subject=change.subject(name))


def _cluster_spec(change: Change) -> Iterator[Finding]:
    if not change.encoding.startswith("utf-8"):
        message = f"the cluster's YAML is {change.encoding.upper()}, in which eksctl finds no --- between its documents"
        yield problem(Status.WARN, "encoding", message, fix="save the file as UTF-8", subject=change.cluster)
    count, subject = change.after[CONTROL_PLANE].count, change.subject(CONTROL_PLANE)
    if isinstance(count, int) and count % 2 == 0:
        message = f"{change.counts(CONTROL_PLANE)}; EKS Anywhere refuses an even number of etcd members"
        fix = f"set controlPlaneConfiguration.count to {count + 1}"
        yield problem(Status.FAIL, "even_control_plane", message, fix=fix, subject=subject)
    else:
        yield passed(change.counts(CONTROL_PLANE), subject=subject)

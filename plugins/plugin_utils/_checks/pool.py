# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the provider will take a node-pool change in the shape that it has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._core.findings import Finding, Status, check, passed, problem, skipped
from .._pools.model import CONTROL_PLANE, VERSION, Change, Hidden, Provider, Unknown, Value


@check(
    "pool.mixed_change",
    "One change does not both scale a pool and resize (gridscale) or upgrade it (EKS Anywhere).",
    fix="Apply it in two steps: first the new size or version at today's count, then the count. Require gridscale's "
    "provider 2.0.3 or later.",
)
def mixed_change(change: Change) -> Iterator[Finding]:
    if change.provider is Provider.GRIDSCALE:
        yield from _gaps(change, "apply what it depends on first, with -target, and plan again")
        yield from (_scaled_and_resized(change, name) for name in change.after)
    elif change.provider is Provider.EKS_ANYWHERE:
        yield _scaled_and_upgraded(change)
    else:
        yield skipped("other_provider", "only for gridscale and EKS Anywhere")


@check(
    "pool.operation",
    "An AKS pool comes and goes by its own resource; an EKS Anywhere control plane stays odd.",
    fix="Add an AKS pool as an `agentPools` resource, and remove one with `az aks nodepool delete`. For EKS Anywhere, "
    "give the control plane an odd count, and save the YAML as UTF-8.",
)
def operation(change: Change) -> Iterator[Finding]:
    if change.provider is Provider.AKS:
        yield from _gaps(change, "check a copy of the template with the deployment's values written in")
        yield from _agent_pools(change)
    elif change.provider is Provider.EKS_ANYWHERE:
        yield from _cluster_spec(change)
    else:
        yield skipped("other_provider", "only for AKS and EKS Anywhere")


def steps(change: Change, names: list[str], *actions: str) -> str:
    """A fix: the actions in order, and last how to verify the named pools."""
    lines = (*actions, *dict.fromkeys(f"verify: {command}" for command in change.verifications(*names)))
    return "\n".join(("in this order", *(f"  {number}. {line}" for number, line in enumerate(lines, 1))))


def _gaps(change: Change, fix: str) -> Iterator[Finding]:
    return (problem(Status.UNKNOWN, "unknown_value", gap, fix=fix, subject=change.cluster) for gap in change.gaps)


def _differences(pairs: Mapping[str, tuple[Value, Value]]) -> str:
    return ", ".join(f"{key} {old} -> {new}" for key, (old, new) in pairs.items())


def _scaled_and_resized(change: Change, name: str) -> Finding:
    pool, old, resized, subject = (
        change.after[name],
        change.count_before(name),
        change.reshaped(name),
        change.subject(name),
    )
    scaled, summary = name in change.before and pool.count != old, f"{name}: {change.counts(name)}"
    if scaled and resized:
        certain = not isinstance(pool.count, Unknown) and any(
            not isinstance(new, Unknown) for _old, new in resized.values()
        )
        new_size, old_size = (", ".join(f"{key} = {pair[side]}" for key, pair in resized.items()) for side in (1, 0))
        fix = steps(
            change,
            [name],
            f"apply {name} with node_count = {old}, {new_size}",
            f"apply {name} with node_count = {pool.count}, {new_size}",
        )
        fix += f"\nor, if the size was not meant to change, set {old_size} and apply once"
        message = f"{summary} together with {_differences(resized)}; gridscale refuses both in one apply"
        if certain:
            return problem(Status.FAIL, "count_and_size", message, fix=fix, subject=subject)
        message += ", and the plan does not tell yet whether both change"
        return problem(Status.UNKNOWN, "unknown_value", message, fix=fix, subject=subject)
    rocket = pool.shape["rocket_storage"]
    if scaled and change.omits_zero and rocket in (0, Hidden(0)):
        message = (
            f"{summary}; a provider before 2.0.3 leaves a zero rocket_storage out of its request, which gridscale"
            f" can refuse as a size change, and {change.omits_zero}"
        )
        upgrade = 'require gridscale/gridscale ">= 2.0.3", and run terraform init -upgrade'
        fix = steps(change, [name], upgrade, f"plan again, and apply {name} with node_count = {pool.count}")
        return problem(Status.WARN, "old_provider", message, fix=fix, subject=subject)
    return passed(", ".join(filter(None, (summary, _differences(resized)))), subject=subject)


def _scaled_and_upgraded(change: Change) -> Finding:
    upgraded = {name: pairs for name in change.after if (pairs := change.reshaped(name))}
    scaled = [name for name in change.after if name not in change.before or change.growth(name)]
    # Only the webhook minds a group that goes, and it looks at no other version than the cluster's.
    removed = [
        name for name in change.before if name not in change.after and VERSION in upgraded.get(CONTROL_PLANE, {})
    ]
    if not (upgraded and (scaled or removed)):
        return passed("no group is scaled during an upgrade", subject=change.cluster)
    scaling = [f"{name}: {change.counts(name)}" for name in scaled] + [f"{name}: removed" for name in removed]
    upgrade = "; ".join(f"{name}: {_differences(pairs)}" for name, pairs in upgraded.items())
    kept = ", ".join(f"{name} = {pool.count}" for name, pool in change.before.items())
    wanted = ", ".join(f"{name} = {pool.count}" for name, pool in change.after.items())
    message = f"EKS Anywhere refuses to scale ({'; '.join(scaling)}) during a rolling upgrade ({upgrade})"
    fix = steps(change, scaled, f"upgrade with today's groups and counts: {kept}", f"scale to {wanted}")
    return problem(Status.FAIL, "scale_and_upgrade", message, fix=fix, subject=change.cluster)


def _agent_pools(change: Change) -> Iterator[Finding]:
    for name, pool in change.after.items():
        if pool.inline and name not in change.before:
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
    all_named = not change.gaps and all(pool.named for pool in change.after.values())
    if all_named and any(pool.inline for pool in change.after.values()):
        for name in (name for name in change.before if name not in change.after):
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

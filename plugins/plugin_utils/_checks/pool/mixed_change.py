# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether one change both scales a pool and changes its machines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ..._engine.checks import check
from ..._inputs.pool_check.formats.model import CONTROL_PLANE, VERSION, Change, Hidden, Provider, Unknown, Value
from ._wording import steps, unknown_values


@check(
    "pool.mixed_change",
    "One change does not both scale a pool and resize (gridscale) or upgrade it (EKS Anywhere).",
    fix="Apply it in two steps: first the new size or version at today's count, then the count. Require gridscale's "
    "provider 2.0.3 or later.",
)
def mixed_change(changes: Sequence[Change]) -> Iterator[Finding]:
    for change in changes:
        if change.provider is Provider.GRIDSCALE:
            yield from unknown_values(change)
            yield from (_scaled_and_resized(change, name) for name in change.after)
        elif change.provider is Provider.EKS_ANYWHERE:
            yield _scaled_and_upgraded(change)
        else:
            yield skipped("other_provider", "only for gridscale and EKS Anywhere")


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
        fix += "\nif updates fail after the upgrade from 2.0.2: change the pool's size, apply, change it back, apply"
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

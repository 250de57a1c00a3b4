# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Karpenter's NodeClaims and NodePools, reduced to those in trouble or on their way."""

from __future__ import annotations

from typing import Iterator

from ..._core.tables import at
from ..api import Object
from .fields import changed, condition, created, holds, reason, ref_of
from .model import NODE_CLAIM, NODE_POOL, FailingPool, Step, Waiting

_STEPS = (("Launched", Step.INSTANCE), ("Registered", Step.REGISTRATION), ("Initialized", Step.INITIALIZATION))


def from_node_claim(item: Object) -> Iterator[Waiting]:
    # A step that has not been taken is Unknown, not False.
    name, step = next((each for each in _STEPS if not holds(condition(item, each[0]))), ("", None))
    if step is None:
        return
    pending, ref = condition(item, name), ref_of(NODE_CLAIM, item)
    if pending.get("reason") == "NodeNotReady":  # the Node itself says why
        return
    yield Waiting(
        ref,
        step,
        since=max(created(item), changed(condition(item, "Registered")) if step is Step.INITIALIZATION else 0),
        owner=at(item, "metadata", "labels", "karpenter.sh/nodepool") or ref.name,
        said=reason(item, pending),
        instance=at(item, "status", "providerID") or "",
    )


def from_node_pool(item: Object) -> Iterator[FailingPool]:
    health = condition(item, "NodeRegistrationHealthy")
    if health.get("status") == "False":
        yield FailingPool(ref_of(NODE_POOL, item), changed(health) or created(item), reason(item, health))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Cluster API's Machines and MachinePools, in v1beta1 or v1beta2, reduced to those that lack a node."""

from __future__ import annotations

from typing import Iterator

from ..._core.tables import at
from ..api import Object
from .fields import changed, condition, created, failure, holds, last_written, reason, ref_of, spec_changed
from .lags import lag_of
from .model import KUBEADM_CONFIG, MACHINE, MACHINE_POOL, Carrier, Lag, Step, Waiting

_OWNER_LABELS = tuple(f"cluster.x-k8s.io/{owner}-name" for owner in ("deployment", "pool", "control-plane", "set"))


def from_machine(item: Object) -> Iterator[Waiting | Carrier]:
    if at(item, "status", "nodeRef", "name"):
        return
    ref, labels, infrastructure = ref_of(MACHINE, item), item["metadata"].get("labels", {}), _infrastructure(item)
    step, said = _progress(item)
    addresses = [each["address"] for each in at(item, "status", "addresses") or () if each["type"] == "InternalIP"]
    waiting = Waiting(
        ref,
        step,
        # As for a MachineHealthCheck, the time that it took to provision does not count against the join.
        since=max(created(item), changed(infrastructure) if holds(infrastructure) else 0),
        owner=f"{ref.namespace}/{next((labels[key] for key in _OWNER_LABELS if key in labels), ref.name)}",
        said=said,
        instance=next(iter(addresses), at(item, "spec", "providerID") or ""),
    )
    yield waiting
    if not any(each["kind"] == MACHINE_POOL.name for each in item["metadata"].get("ownerReferences", ())):
        yield Carrier(ref, waiting.owner, at(item, "spec", "clusterName") or "", _config(item["spec"]), waiting=True)


def from_machine_pool(item: Object) -> Iterator[Waiting | Carrier | Lag]:
    """`readyReplicas` is no evidence: for most providers it is a copy of `replicas`."""
    ref, spec = ref_of(MACHINE_POOL, item), item["spec"]
    joined, wanted = len(at(item, "status", "nodeRefs") or ()), spec.get("replicas", 1)
    if joined < wanted:
        step, said = _progress(item)
        if len(spec.get("providerIDList") or ()) > joined:
            step = Step.REGISTRATION
        elif step is Step.REGISTRATION and spec.get("providerIDList"):
            step = Step.INSTANCE
        # Its instances have no age, but each new one is written into the spec.
        since = spec_changed(item) or last_written(item)
        yield Waiting(ref, step, since, ref.path, said, joined=joined, wanted=wanted)
    config = _config(at(spec, "template", "spec") or {})
    yield Carrier(ref, ref.path, spec.get("clusterName", ""), config, waiting=joined < wanted)
    yield from lag_of(MACHINE_POOL, item)


def _progress(item: Object) -> tuple[Step, str]:
    def reached(field: str, in_v1beta1: str) -> bool:
        return bool(at(item, "status", "initialization", field) or at(item, "status", in_v1beta1))

    if reached("infrastructureProvisioned", "infrastructureReady"):
        return Step.REGISTRATION, failure(item)
    if reached("bootstrapDataSecretCreated", "bootstrapReady"):
        return Step.INSTANCE, failure(item) or reason(item, _infrastructure(item))
    bootstrap = condition(item, "BootstrapConfigReady") or condition(item, "BootstrapReady")
    return Step.BOOTSTRAP_DATA, failure(item) or reason(item, bootstrap)


def _infrastructure(item: Object) -> Object:
    return condition(item, "InfrastructureReady")


def _config(machine_spec: Object) -> str:
    config = at(machine_spec, "bootstrap", "configRef") or {}
    return str(config["name"]) if config.get("kind") == KUBEADM_CONFIG.name else ""

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Scaling objects whose controller has not dealt with their latest generation, and what may explain that."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Iterator, Sequence

from ..._core.tables import at
from ..api import Api, ApiError, Object
from .fields import failure, ref_of, spec_changed
from .model import CAPI_CLUSTER, EKSA_CLUSTER, Kind, Lag, Ref
from .served import served_at

_CAPI_PAUSED, _EKSA_PAUSED = "cluster.x-k8s.io/paused", "anywhere.eks.amazonaws.com/paused"
_UNPAUSE = """--type merge -p '{"spec":{"paused":false}}'"""


def lag_of(kind: Kind, item: Object) -> Iterator[Lag]:
    ref, generation, said = ref_of(kind, item), item["metadata"]["generation"], failure(item)
    paused_by, resume = _pause(ref, item)
    reached = at(item, "status", "observedGeneration") or 0
    if kind == EKSA_CLUSTER and (said or paused_by):
        # Its controller counts a generation as observed even if it then refuses it, or is paused.
        reached = min(reached, at(item, "status", "reconciledGeneration") or reached)
    if reached < generation:
        cluster = at(item, "spec", "clusterName") or at(item, "metadata", "labels", "cluster.x-k8s.io/cluster-name")
        yield Lag(ref, generation, reached, spec_changed(item), cluster or "", paused_by, resume, said)


def explained(api: Api, lags: Sequence[Lag]) -> tuple[Lag, ...]:
    """With the state of their controllers and Clusters. A lag is reported even where those cannot be read."""
    controllers: dict[str, list[Object]] = {}
    for name in {lag.ref.kind.controller for lag in lags}:
        with suppress(ApiError):
            controllers[name] = list(api.items("/apis/apps/v1/deployments", fieldSelector=f"metadata.name={name}"))
    paused: set[Ref] = set()
    with suppress(ApiError):
        if any(lag.ref.kind != EKSA_CLUSTER for lag in lags) and (base := served_at(api, CAPI_CLUSTER)):
            paused = {
                ref_of(CAPI_CLUSTER, each) for each in api.items(f"{base}/clusters") if at(each, "spec", "paused")
            }

    def explain(lag: Lag) -> Lag:
        cluster = Ref(CAPI_CLUSTER, lag.cluster, lag.ref.namespace)
        if cluster in paused and not lag.paused_by:
            lag = replace(lag, paused_by=f"spec.paused of {cluster}", resume=f"{cluster.kubectl('patch')} {_UNPAUSE}")
        if found := controllers.get(lag.ref.kind.controller):
            down = not any(at(each, "status", "availableReplicas") for each in found)
            lag = replace(lag, controller_namespace=found[0]["metadata"]["namespace"], controller_down=down)
        return lag

    return tuple(map(explain, lags))


def _pause(ref: Ref, item: Object) -> tuple[str, str]:
    annotations = item["metadata"].get("annotations") or {}
    name = _EKSA_PAUSED if ref.kind == EKSA_CLUSTER else _CAPI_PAUSED
    # Cluster API does not look at the annotation's value.
    if annotations.get(name) == "true" or (name == _CAPI_PAUSED and name in annotations):
        return f"the annotation {name}", f"{ref.kubectl('annotate')} {name}-"
    if at(item, "spec", "paused"):
        return "spec.paused", f"{ref.kubectl('patch')} {_UNPAUSE}"
    return "", ""

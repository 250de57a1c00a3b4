# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the node groups of an EKS Anywhere cluster on bare metal from its YAML, and compares the live cluster's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .....module_utils._kube.eks_anywhere import GROUP, FleetQuestion, LiveCluster, fingerprint
from .documents import Field
from .model import CONTROL_PLANE, CONTROL_PLANE_LABEL, VERSION, Change, Hidden, Labels, Pool, Provider, Value


@dataclass(frozen=True)
class ClusterSpec:
    identity: FleetQuestion
    pools: Mapping[str, Pool]
    encoding: str

    def against(self, live: LiveCluster) -> Change:
        shape = _shape(live.kubernetes_version, live.eksa_version, live.os_image)
        before = {CONTROL_PLANE: Pool(live.control_planes, shape)}
        for group in live.workers:
            before[group.name] = Pool(group.count, {VERSION: group.kubernetes_version or live.kubernetes_version})
        return Change(Provider.EKS_ANYWHERE, self.identity.name, before, self.pools, encoding=self.encoding)


def read_spec(documents: Sequence[Field], encoding: str) -> ClusterSpec | None:
    clusters = _of_kind("Cluster", documents)
    if not clusters:
        return None
    (name, cluster), *others = clusters.items()
    if others:
        raise cluster.error("holds more than one Cluster; check each from a file of its own")
    spec = cluster["spec"]
    if spec["datacenterRef"]["kind"].name() != "TinkerbellDatacenterConfig":
        raise spec["datacenterRef"].error("is no TinkerbellDatacenterConfig; only bare-metal clusters are checked")
    pools = dict(_pools(spec, documents))
    return ClusterSpec(FleetQuestion(cluster["metadata"]["namespace"].text() or "default", name), pools, encoding)


def _pools(spec: Field, documents: Sequence[Field]) -> Iterator[tuple[str, Pool]]:
    configs, version = _of_kind("TinkerbellMachineConfig", documents), spec[VERSION].name()
    datacenter = _of_kind("TinkerbellDatacenterConfig", documents).get(spec["datacenterRef"]["name"].text())
    image = fingerprint(datacenter["spec"]["osImageURL"].text()) if datacenter else None
    control_plane = spec["controlPlaneConfiguration"]
    # For an in-place upgrade eksctl skips its validation. That leaves the webhook, which knows only this version.
    in_place = control_plane["upgradeRolloutStrategy"]["type"].text() == "InPlace"
    shape = {VERSION: version} if in_place else _shape(version, spec["eksaVersion"].text(), image)
    pool = Pool(control_plane["count"].number(), shape, frozenset({CONTROL_PLANE_LABEL}))
    yield CONTROL_PLANE, replace(pool, hardware=_hardware(control_plane, configs))
    for position, group in enumerate(spec["workerNodeGroupConfigurations"].elements()):
        count = group["count"] or group["autoscalingConfiguration"]["minCount"]
        shape = {} if in_place else {VERSION: group[VERSION].text() or version}
        pool = Pool(count.number() if count else 1, shape, _labels(group["labels"]) | {f"!{CONTROL_PLANE_LABEL}"})
        name = group["name"].name() if position else group["name"].text() or "md-0"
        yield name, replace(pool, hardware=_hardware(group, configs))


def _shape(version: str, eksa_version: str, os_image: str | None) -> Mapping[str, Value]:
    shape: dict[str, Value] = {VERSION: version, "eksaVersion": eksa_version, "osImageURL": Hidden(os_image)}
    return {key: value for key, value in shape.items() if value not in ("", Hidden(None))}


def _hardware(group: Field, configs: Mapping[str, Field]) -> tuple[Labels, ...] | None:
    reference = group["machineGroupRef"]["name"]
    if reference.name() not in configs:
        raise reference.error(f"is {reference.name()}, but the file has no TinkerbellMachineConfig of that name")
    spec = configs[reference.name()]["spec"]
    terms = [term["labelSelector"] for term in spec["hardwareAffinity"]["required"].elements()]
    if any(term["matchExpressions"].elements() for term in terms):
        return None
    selectors = tuple(_labels(term["matchLabels"]) for term in terms) or (_labels(spec["hardwareSelector"]),)
    if not all(selectors):
        raise spec.error(f"of the TinkerbellMachineConfig {reference.name()} has no hardwareSelector")
    return selectors


def _labels(field: Field) -> Labels:
    return frozenset(f"{key}={value.text()}" for key, value in field.entries().items())


def _of_kind(kind: str, documents: Sequence[Field]) -> dict[str, Field]:
    return {
        each["metadata"]["name"].name(): each
        for each in documents
        if each["kind"].text() == kind and each["apiVersion"].text().startswith(f"{GROUP}/")
    }

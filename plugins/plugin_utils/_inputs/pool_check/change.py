# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The planned change, in whichever format it has, and the machines that EKS Anywhere has for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NewType

from ....module_utils._core.errors import InputError
from ....module_utils._core.findings import skipped
from ....module_utils._kube.eks_anywhere import Fleet, read_fleet
from ..._engine.inputs import BlockedError, MissingError, provides
from ..._engine.settings import Settings
from ..cluster import ClusterAccess
from ..run import Run
from .formats.aks.resources import WHAT_IF
from .formats.aks.template import is_template, read_template
from .formats.aks.what_if import is_what_if, read_what_if
from .formats.documents import Field, read_documents
from .formats.eks_anywhere import ClusterSpec, read_spec
from .formats.hardware_csv import HardwareList, read_hardware
from .formats.model import Change
from .formats.terraform import read_plan

Documents = NewType("Documents", tuple[Sequence[Field], str])
"""Those of the file with the change, and its encoding."""


@dataclass(frozen=True)
class FleetReading:
    fleet: Fleet | None
    access: ClusterAccess


@provides
def documents(settings: Settings) -> Documents:
    if not settings.pool_change:
        raise InputError("scaleguard_pool_change is not set; it names the file with the planned change")
    return Documents(read_documents(settings.pool_change))


@provides
def cluster_spec(documents: Documents) -> ClusterSpec:
    if spec := read_spec(*documents):
        return spec
    raise MissingError(skipped("other_provider", "only for EKS Anywhere"))


@provides
def hardware_list(settings: Settings, spec: ClusterSpec | None) -> HardwareList:
    if not (spec and settings.hardware_csv):
        raise MissingError
    return read_hardware(settings.hardware_csv)


@provides
def fleet_reading(run: Run, spec: ClusterSpec | None) -> FleetReading:
    """EKS Anywhere is the one provider whose state is not in a file."""
    if spec is None:
        raise MissingError
    fleet = run.cluster.ask(read_fleet, spec.identity, seconds=4 * run.settings().probe_timeout)
    return FleetReading(fleet, run.cluster.access())


@provides
def access(reading: FleetReading) -> ClusterAccess:
    return reading.access


@provides
def fleet(_spec: ClusterSpec, reading: FleetReading) -> Fleet:
    if reading.fleet is None:
        raise BlockedError("cluster.health")
    return reading.fleet


@provides
def bare_metal_change(spec: ClusterSpec, fleet: Fleet, access: ClusterAccess) -> Change:
    if fleet.cluster is None:
        raise InputError(
            f"{access.via} leads to no EKS Anywhere Cluster {spec.identity.name} in the namespace"
            f" {spec.identity.namespace}; set scaleguard_kubeconfig to that of its management cluster"
        )
    return spec.against(fleet.cluster)


@provides
def changes(
    settings: Settings, documents: Documents, spec: ClusterSpec | None, on_bare_metal: Callable[[], Change]
) -> Sequence[Change]:
    if spec:
        return [on_bare_metal()]
    found = [change for document in documents[0] for change in _changes(document, settings)]
    if not any(change.says_something for change in found):
        raise InputError(
            f"{settings.pool_change} holds no node pool; expected terraform show -json of a plan that keeps a"
            f" gridscale_k8s; for AKS the output of {WHAT_IF}, an ARM template or a request body; or the YAML of an"
            " EKS Anywhere Cluster"
        )
    return found


def _changes(document: Field, settings: Settings) -> Iterator[Change]:
    if document["format_version"] or document["resource_changes"]:
        yield from read_plan(document)
    elif is_what_if(document):
        yield from read_what_if(document)
    elif is_template(document):
        if not settings.pool_current:
            raise InputError(
                "scaleguard_pool_current is not set; for AKS it names the saved output of az aks show. The output of"
                f" {WHAT_IF}, as scaleguard_pool_change, needs none"
            )
        parameters = _first_document(settings.pool_parameters) if settings.pool_parameters else None
        yield from read_template(document, _first_document(settings.pool_current), parameters)


def _first_document(path: str) -> Field:
    return next(iter(read_documents(path)[0]), Field(None, path))

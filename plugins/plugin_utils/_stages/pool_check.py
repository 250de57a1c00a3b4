# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The stage pool_check: read the change in whichever format it has, and judge it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from ...module_utils._checks.cluster import health
from ...module_utils._core.errors import InputError
from ...module_utils._core.findings import Finding
from ...module_utils._kube.eks_anywhere import Fleet, read_fleet
from .._checks.pool import mixed_change, operation
from .._checks.pool_hardware import csv_faults, hardware, no_change
from .._pools.arm import is_arm, read_arm
from .._pools.documents import Field, read_documents
from .._pools.eks_anywhere import ClusterSpec, read_spec
from .._pools.hardware_csv import read_hardware
from .._pools.model import Change
from .._pools.terraform import read_plan
from .._report.model import Outcome

if TYPE_CHECKING:
    from .._cluster import Cluster
    from .._engine.settings import Settings

_CHECKS = (mixed_change, operation, hardware, no_change)


def check_pools(settings: Settings, cluster: Callable[[], Cluster]) -> Outcome:
    """`cluster` is called only for EKS Anywhere, the one provider whose state is not in a file."""
    if not settings.pool_change:
        raise InputError("scaleguard_pool_change is not set; it names the file with the planned change")
    documents, encoding = read_documents(settings.pool_change)
    if spec := read_spec(documents, encoding):
        return _on_bare_metal(spec, settings, cluster())
    changes = [change for document in documents for change in _changes(document, settings)]
    if not any(change.after or change.gaps for change in changes):
        raise InputError(
            f"{settings.pool_change} holds no node pool; expected terraform show -json of a plan that keeps a"
            " gridscale_k8s, an ARM template or request body for AKS, or the YAML of an EKS Anywhere Cluster"
        )
    findings = [finding for change in changes for finding in (*mixed_change(change), *operation(change))]
    findings += [each.declared.skipped("other_provider", "only for EKS Anywhere") for each in (hardware, no_change)]
    return _outcome(findings, changes)


def _changes(document: Field, settings: Settings) -> Iterator[Change]:
    if document["format_version"] or document["resource_changes"]:
        yield from read_plan(document)
    elif is_arm(document):
        if not settings.pool_current:
            raise InputError("scaleguard_pool_current is not set; for AKS it names the saved output of az aks show")
        states, _encoding = read_documents(settings.pool_current)
        yield from read_arm(document, states[0] if states else Field(None, settings.pool_current))


def _on_bare_metal(spec: ClusterSpec, settings: Settings, cluster: Cluster) -> Outcome:
    listed = read_hardware(settings.hardware_csv) if settings.hardware_csv else None
    fleet = cluster.ask("hardware_info", read_fleet, spec.identity, Fleet, seconds=4 * settings.probe_timeout)
    findings = health(cluster.via, cluster.failures)
    if fleet is None:
        findings += [each.declared.blocked(findings[0]) for each in _CHECKS]
        return _outcome([*findings, *map(hardware.declared.own, csv_faults(listed))], ())
    if fleet.cluster is None:
        raise InputError(
            f"{cluster.via} leads to no EKS Anywhere Cluster {spec.identity.name} in the namespace"
            f" {spec.identity.namespace}; set scaleguard_kubeconfig to that of its management cluster"
        )
    change = spec.against(fleet.cluster)
    findings += [*mixed_change(change), *operation(change)]
    findings += [*hardware(change, fleet, listed), *no_change(change, fleet, listed)]
    return _outcome(findings, [change])


def _outcome(findings: Sequence[Finding], changes: Sequence[Change]) -> Outcome:
    afterwards = dict.fromkeys(command for change in changes for command in change.verifications(*change.after))
    return Outcome((), tuple(findings), by_subject=True, afterwards=tuple(afterwards))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The plan for a host that is joined with plain kubeadm, and so keeps its own programs and settings."""

from __future__ import annotations

from ...module_utils._core.pins import Pins
from ...module_utils._probes.artifacts.model import Artifacts
from ...module_utils._probes.join.model import Join
from .._ansible.variables import Variables
from .._checks.cache import artifact_cache
from .._checks.pin import Cause, Fault, version_pin
from .kubespray.host import node_name
from .kubespray.pins import version_of
from .model import Fetch, Plan


def kubeadm_plan(host: str, variables: Variables) -> Plan:
    version = variables.get("kube_version")
    if isinstance(version, float):
        pin = version_pin([Fault(Cause.FLOAT, "kube_version", str(version))], "", 0)
    else:
        pin = [version_pin.declared.skipped("no_kubespray", "without kubespray there is no download table")]
    cache = artifact_cache.declared.skipped("no_kubespray", "without kubespray there is no download cache")
    return Plan(
        node_name(variables, host) or host,
        Pins(version_of(variables, "kube_version")),
        Join(),
        (Fetch(host, Artifacts()),),
        (*pin, cache),
    )

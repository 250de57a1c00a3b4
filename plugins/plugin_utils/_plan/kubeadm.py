# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The plan for hosts that are joined with plain kubeadm, and so keep their own programs and settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ...module_utils._core.pins import Pins
from ...module_utils._probes.artifacts.model import Artifacts
from ...module_utils._probes.join.model import Join
from .kubespray.variables import HostVariables
from .model import ArtifactPlan, Fetch
from .pin_faults import Cause, Fault, TableFaults


class Kubeadm:
    def __init__(self, variables: Callable[[str], HostVariables]) -> None:
        self._variables = variables
        self.control_planes: Mapping[str, str] = {}

    def variables(self, host: str) -> HostVariables:
        return self._variables(host)

    def pins(self, host: str) -> Pins:
        return Pins(self.variables(host).version_of("kube_version"))

    def artifacts(self, host: str) -> ArtifactPlan:
        version = self.variables(host).get("kube_version")
        table = TableFaults([Fault(Cause.FLOAT, "kube_version", str(version))], "", 0)
        return ArtifactPlan((Fetch(host, Artifacts()),), table if isinstance(version, float) else None)

    def join(self, host: str) -> Join:  # noqa: ARG002
        return Join()

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What will be done to one new host: the plan, whether kubespray or plain kubeadm carries it out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...module_utils._core.findings import Finding
from ...module_utils._core.pins import Pins
from ...module_utils._probes.artifacts.model import Artifacts
from ...module_utils._probes.join.model import Join

CONTROLLER = "localhost"
ARTIFACTS, JOIN = "artifacts", "join"
"""The parts of a plan that can be missing, while the rest holds."""


@dataclass(frozen=True)
class Fetch:
    """Artifacts for the new host, and the inventory host (or `CONTROLLER`) that will fetch them."""

    by: str
    artifacts: Artifacts


@dataclass(frozen=True)
class Plan:
    node_name: str
    pins: Pins
    join: Join
    fetches: tuple[Fetch, ...]
    """The first is always the host's own, as its runtime pulls some images whoever fetches the rest."""
    findings: tuple[Finding, ...] = ()
    """What planning itself showed: `version.pin` and `artifact.cache`, and the artifacts that a bad pin hides."""
    missing: Mapping[str, Finding] = field(default_factory=dict)
    """By part, why it could not be worked out."""

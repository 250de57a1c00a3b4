# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What will be done to the new hosts: the plan, whether kubespray or plain kubeadm carries it out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ...module_utils._core.pins import Pins
from ...module_utils._probes.artifacts.model import Artifacts
from ...module_utils._probes.join.model import Join
from .kubespray.cache import Cache
from .kubespray.variables import HostVariables
from .pin_faults import Fault, TableFaults

CONTROLLER = "localhost"


@dataclass(frozen=True)
class Fetch:
    """Artifacts for the new host, and the inventory host (or `CONTROLLER`) that will fetch them."""

    by: str
    artifacts: Artifacts


@dataclass(frozen=True)
class ArtifactPlan:
    fetches: tuple[Fetch, ...]
    """The first is always the host's own, as its runtime pulls some images whoever fetches the rest."""
    table: TableFaults | None = None
    """None without kubespray; likewise `cache`."""
    cache: Cache | None = None
    hidden_files: Mapping[str, Fault] = field(default_factory=dict)
    """By name, those whose address a bad pin hides; likewise the images."""
    hidden_images: Mapping[str, Fault] = field(default_factory=dict)
    copied_images: tuple[str, ...] = ()
    """Those that kubespray copies to the host from the controller's cache."""


class Plan(Protocol):
    """Each part is worked out by itself, so that a bad variable hides only its own."""

    control_planes: Mapping[str, str]
    """The address by which new hosts will know each; empty where nothing tells it."""

    def variables(self, host: str) -> HostVariables: ...

    def pins(self, host: str) -> Pins: ...

    def artifacts(self, host: str) -> ArtifactPlan: ...

    def join(self, host: str) -> Join: ...

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""All that pre_scale has observed, for the checks to judge."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....module_utils._core.findings import Finding
from ....module_utils._kube.api import Failure
from ....module_utils._kube.state import ClusterState
from ....module_utils._kube.tokens import Token
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.state import HostState
from ....module_utils._probes.together import ProbeQuestion, ProbeResults
from ..._checks.node_network import Link
from ..._engine.remote import Unreachable
from ..._plan.model import Plan
from ..._plan.needs import Assumptions, Needs


@dataclass(frozen=True)
class Probe:
    """What was tried for a new host: from the host itself, or from the one that fetches for it."""

    by: str
    question: ProbeQuestion
    answer: ProbeResults | Unreachable


@dataclass(frozen=True)
class NewHost:
    name: str
    survey: HostFacts | Unreachable
    gets_python: bool
    """Whether kubespray would install the Python that Ansible looks for, were it missing."""
    token: str | None = field(repr=False)
    """Its kubeadm_token."""
    file_discovery: bool
    plan: Plan | None = None
    """None for a host that did not answer, as the plan rests on its facts."""
    guess: Plan | None = None
    """For a host that kubespray has yet to give Python: the plan without facts, of which only the pins hold."""
    probes: tuple[Probe, ...] = ()
    """The host's own comes first."""
    address: str = ""
    """The one that its kubelet will report; empty if no interface has it."""
    needs: Needs = field(default_factory=Needs)
    assumptions: Assumptions | None = None
    """None without kubespray."""
    no_token: Finding | None = None
    """Why `token` could not be worked out; likewise the next two."""
    no_plan: Finding | None = None
    no_needs: Finding | None = None

    @property
    def awaits_python(self) -> bool:
        return self.gets_python and isinstance(self.survey, Unreachable) and self.survey.cause == "no_python"

    @property
    def inspection(self) -> HostState | None:
        answer = self.probes[0].answer if self.probes else None
        return answer.inspection if isinstance(answer, ProbeResults) else None


@dataclass(frozen=True)
class ControlPlane:
    """The host through which the cluster was read."""

    name: str
    node_name: str
    link: Link | None
    targets: Mapping[str, str]
    """By new host: where the API server would look for its kubelet."""
    answer: HostState | Unreachable | None = None


@dataclass(frozen=True)
class CanaryRun:
    token: str = field(default="", repr=False)
    """Empty where none was created."""
    skipped: str = ""
    """Why not, if it was not tried: `no_token` or `check_mode`."""
    failure: Failure | None = None
    """Why it could not be created, or removed again."""


@dataclass(frozen=True)
class Scene:
    limit: str
    with_kubespray: bool
    workers: tuple[str, ...]
    """The kube_node hosts inside the limit."""
    joined: tuple[str, ...]
    """Those of them that have a Node."""
    cluster: ClusterState | None
    via: str
    failures: Mapping[str, Failure]
    tokens: tuple[Token, ...]
    """Those that the cluster was asked about, in the order of its answers."""
    canary: CanaryRun
    min_lifetime: float
    hosts: tuple[NewHost, ...]
    control_plane: ControlPlane | None = None
    """None where the cluster was not read through a host."""
    no_control_plane: Finding | None = None
    """Why that host could not be asked."""

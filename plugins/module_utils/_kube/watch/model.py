# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What one pass of the watcher sees of nodes on their way in. Times are by the API server's clock."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Dict, Optional, Tuple

from ..api import Failure
from ..arrival.model import Request


@dataclass(frozen=True)
class Kind:
    name: str
    plural: str
    group: str
    versions: Tuple[str, ...]
    """Those whose fields are known here, the newest first."""
    controller: str = ""
    """The name of the Deployment that reconciles it."""


_CAPI, _CAPI_VERSIONS, _CAPI_MANAGER = "cluster.x-k8s.io", ("v1beta2", "v1beta1"), "capi-controller-manager"

NODE_CLAIM = Kind("NodeClaim", "nodeclaims", "karpenter.sh", ("v1",))
NODE_POOL = Kind("NodePool", "nodepools", "karpenter.sh", ("v1",))
MACHINE = Kind("Machine", "machines", _CAPI, _CAPI_VERSIONS)
MACHINE_POOL = Kind("MachinePool", "machinepools", _CAPI, _CAPI_VERSIONS, _CAPI_MANAGER)
MACHINE_DEPLOYMENT = Kind("MachineDeployment", "machinedeployments", _CAPI, _CAPI_VERSIONS, _CAPI_MANAGER)
CAPI_CLUSTER = Kind("Cluster", "clusters", _CAPI, _CAPI_VERSIONS)
KUBEADM_CONFIG = Kind("KubeadmConfig", "kubeadmconfigs", f"bootstrap.{_CAPI}", _CAPI_VERSIONS)
CONTROL_PLANE = Kind(
    "KubeadmControlPlane",
    "kubeadmcontrolplanes",
    f"controlplane.{_CAPI}",
    _CAPI_VERSIONS,
    "capi-kubeadm-control-plane-controller-manager",
)
EKSA_CLUSTER = Kind("Cluster", "clusters", "anywhere.eks.amazonaws.com", ("v1alpha1",), "eksa-controller-manager")

NODES, REQUESTS, EVENTS = "nodes", "certificatesigningrequests", "events"
"""The parts of a pass that every cluster has. Each other part is named by `resource`."""


def resource(kind: Kind) -> str:
    return f"{kind.plural}.{kind.group}"


@dataclass(frozen=True)
class Ref:
    kind: Kind
    name: str
    namespace: str = ""

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    def __str__(self) -> str:
        return f"{self.kind.name} {self.path}"

    def kubectl(self, verb: str) -> str:
        scope = f" -n {self.namespace}" if self.namespace else ""
        return f"kubectl{scope} {verb} {resource(self.kind)} {self.name}"


class Step(Enum):
    """What a machine that has no working node is waiting for."""

    BOOTSTRAP_DATA = "no_bootstrap_data"
    INSTANCE = "not_provisioned"
    REGISTRATION = "not_registered"
    INITIALIZATION = "not_initialized"


@dataclass(frozen=True)
class Waiting:
    """A NodeClaim, Machine or MachinePool that lacks a node."""

    ref: Ref
    step: Step
    since: float
    owner: str
    """The name of its pool, which outlives it; else its own."""
    said: str = ""
    """What its status gives as the reason."""
    instance: str = ""
    joined: int = 0
    wanted: int = 1


class Validity(Enum):
    VALID = "valid"
    MALFORMED = "malformed"
    REFUSED = "refused"
    UNSIGNED = "unsigned"
    NO_TOKEN = "no_token"  # noqa: S105
    OTHER_CLUSTER = "other_cluster"
    OTHER_PROVIDER = "other_provider"


@dataclass(frozen=True)
class Carrier:
    """A waiting Machine or any MachinePool, with the verdict on its bootstrap token in place of the token."""

    ref: Ref
    owner: str
    cluster: str
    config: str
    """The name of its KubeadmConfig; empty where it is bootstrapped in another way."""
    waiting: bool
    token_id: str = ""
    validity: Validity = Validity.OTHER_PROVIDER
    failure: Optional[Failure] = None


@dataclass(frozen=True)
class Unready:
    node: str
    created: float
    since: float
    said: str


@dataclass(frozen=True)
class Quarantined:
    """A Node with the taint that post_scale removes."""

    node: str
    since: float
    """It has had the taint at least since then."""


@dataclass(frozen=True)
class FailingPool:
    """A NodePool whose latest launches did not register."""

    ref: Ref
    since: float
    said: str


@dataclass(frozen=True)
class Discard:
    """An event that says that a machine was given up."""

    group: str
    machine: str
    at: float
    unregistered: bool
    """Whether it is known never to have joined."""


@dataclass(frozen=True)
class Lag:
    """An object whose controller has not dealt with its latest generation."""

    ref: Ref
    generation: int
    reached: int
    since: Optional[float]
    """None where the API server kept no time for the change."""
    cluster: str = ""
    paused_by: str = ""
    resume: str = ""
    """The command that lifts the pause."""
    said: str = ""
    controller_namespace: str = ""
    """Empty where its controller's Deployment was not found."""
    controller_down: bool = False


@dataclass(frozen=True)
class WatchQuestion:
    """A pass reads everything; the controller does the choosing."""


@dataclass(frozen=True)
class Watch:
    now: float = 0.0
    version: str = ""
    nodes: Tuple[str, ...] = ()
    unready: Tuple[Unready, ...] = ()
    quarantined: Tuple[Quarantined, ...] = ()
    requests: Tuple[Request, ...] = ()
    """Each node's latest request for a client certificate, unless it was issued or the node is Ready."""
    waiting: Tuple[Waiting, ...] = ()
    carriers: Tuple[Carrier, ...] = ()
    failing_pools: Tuple[FailingPool, ...] = ()
    discards: Tuple[Discard, ...] = ()
    lags: Tuple[Lag, ...] = ()
    absent: Tuple[str, ...] = ()
    """The resources that the cluster does not serve."""
    unread: Dict[str, Failure] = field(default_factory=dict)

    def has_read(self, part: str) -> bool:
        return part not in self.absent and part not in self.unread

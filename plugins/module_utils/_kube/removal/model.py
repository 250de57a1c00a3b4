# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What is known of the nodes that are to be removed, and of what runs on them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Optional, Tuple

from ..api import Failure
from ..nodes import Node
from ..scheduling.placement import Placements

EVICTIONS, BUDGETS, VOLUMES, ATTACHMENTS, PLACEMENTS = "evictions", "budgets", "volumes", "attachments", "placements"
CLUSTER_ID = "cluster_id"


@dataclass(frozen=True)
class RemovalQuestion:
    nodes: Tuple[str, ...]
    parts: Tuple[str, ...] = (EVICTIONS, BUDGETS, VOLUMES, ATTACHMENTS, PLACEMENTS)
    """What to read beside the Nodes and their pods."""


@dataclass(frozen=True)
class Workload:
    namespace: str
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class LeavingPod:
    """A pod on such a node."""

    name: str
    """With its namespace."""
    node: str
    workload: Optional[Workload] = None
    """None if no controller owns it."""
    stays: bool = False
    """Whether the drain passes over it, as a static pod or a DaemonSet's."""
    finished: bool = False
    ends_job: bool = False
    """Whether the evictions of its Job's pods make that Job fail."""
    moves: bool = False
    """Whether its controller has yet to make a replacement, or has made one that got no node."""
    ready: bool = False
    overdue: Optional[float] = None
    """If it is being deleted: the seconds since it should have been gone."""
    grace: int = 30
    startup: float = 0.0
    """The seconds that it took to become Ready."""
    finalizers: Tuple[str, ...] = ()
    scratch: Tuple[str, ...] = ()
    """Its emptyDir and ephemeral volumes."""
    host_paths: Tuple[str, ...] = ()
    """Those that it may write to."""
    claims: Tuple[str, ...] = ()
    """With their namespace."""
    doubt: str = ""
    """Why kube-scheduler's filters may not tell where its replacement goes."""
    tied_by: str = ""
    """The kind of the operator's object that has tied it to this very node."""
    ignores_cordon: bool = False

    @property
    def subject(self) -> str:
        return str(self.workload or self.name)


@dataclass(frozen=True)
class Refusal:
    """The API server's answer to an eviction that it would not carry out."""

    cause: str
    message: str


@dataclass(frozen=True)
class Budget:
    name: str
    """With its namespace."""
    pods: Tuple[str, ...]
    """Those of the leaving pods that it covers."""
    allowed: int = 0
    healthy: int = 0
    needed: int = 0
    expected: int = 0
    fault: str = ""
    """Why its controller cannot count."""
    owner: str = ""
    """The kind of the object that an operator keeps it for."""


@dataclass(frozen=True)
class LocalVolume:
    """A PersistentVolume whose data may not be reached once the nodes are gone."""

    name: str
    claim: str
    nodes: Tuple[str, ...]
    cause: str
    """`local_volume`, `last_in_zone`, `host_path`, or `released_volume`."""


@dataclass(frozen=True)
class Attachment:
    volume: str
    node: str
    claim: str = ""
    error: str = ""


@dataclass(frozen=True)
class RemovalState:
    """A part that could not be read is empty, and its name is in `unread`."""

    version: str = ""
    nodes: Tuple[Node, ...] = ()
    """All of the cluster."""
    discovery_server: str = ""
    """Where cluster-info sends a node that joins."""
    pods: Tuple[LeavingPod, ...] = ()
    evictions: Dict[str, Refusal] = field(default_factory=dict)
    """By pod."""
    budgets: Tuple[Budget, ...] = ()
    volumes: Tuple[LocalVolume, ...] = ()
    attachments: Tuple[Attachment, ...] = ()
    placements: Placements = field(default_factory=Placements)
    cluster_id: str = ""
    """The UID of kube-system, which no other cluster has."""
    unread: Dict[str, Failure] = field(default_factory=dict)

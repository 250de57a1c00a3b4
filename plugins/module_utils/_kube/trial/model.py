# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What is asked of the test pods, and what they have shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Dict, Optional, Tuple

from ..api import Failure
from ..pods import Pod

NAMESPACE = "default"
LABEL = "scaleguard.kube/smoke"
AUTO = "auto"


@dataclass(frozen=True)
class TrialQuestion:
    run: str
    images: Dict[str, str]
    """By node: the name of an image, or AUTO."""
    seconds: float = 0.0
    """How long a pod may take to start."""
    networked: Tuple[str, ...] = ()
    """Those of the nodes whose traffic with other nodes is to be tried."""
    new: Tuple[str, ...] = ()
    """All that the run expects. Only where there is no other are they tried against each other."""


@dataclass(frozen=True)
class Image:
    name: str
    has_shell: bool = True
    is_chosen: bool = False
    """Whether it was found on a node, and not given by the user."""


class Kind(Enum):
    POD = "pod"
    SERVICE = "service"
    DNS = "dns"
    API = "api"


@dataclass(frozen=True)
class Call:
    """A connection that a pod on the node `source` has tried."""

    source: str
    kind: Kind
    target: str = ""
    """The node of the pod that was called, or of the Service's back end."""
    family: int = 0
    connected: bool = False
    mtu: int = 0
    """That of the calling pod."""
    largest: Optional[int] = None
    """The largest packet that passed, where one of the size `mtu` did not."""

    @property
    def works(self) -> bool:
        return self.connected and self.largest is None


@dataclass(frozen=True)
class Traffic:
    """Its mappings are by node."""

    calls: Tuple[Call, ...] = ()
    addresses: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    """Of the pods that listened."""
    heard: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    """The nodes from which a connection began to arrive and was not completed. Only where the log could be read."""
    peers: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    """The nodes that each was to be tried against."""
    idle: Dict[str, Failure] = field(default_factory=dict)
    """Why a node's pods did not do their part."""
    no_service: Optional[Failure] = None
    pods: int = 0

    def calls_from(self, node: str, kind: Kind) -> list[Call]:
        return [each for each in self._by_source.get(node, ()) if each.kind is kind]

    def between(self, source: str, target: str) -> list[Call]:
        return [each for each in self.calls_from(source, Kind.POD) if each.target == target]

    @cached_property
    def families_between_nodes(self) -> set[int]:
        """Those over which some pod has reached one on another node."""
        to_pods = (each for each in self.calls if each.kind is Kind.POD and each.source != each.target)
        return {each.family for each in to_pods if each.connected}

    @cached_property
    def _by_source(self) -> dict[str, list[Call]]:
        calls: dict[str, list[Call]] = {}
        for each in self.calls:
            calls.setdefault(each.source, []).append(each)
        return calls


@dataclass(frozen=True)
class Trial:
    """Its mappings are by node, unless they say otherwise."""

    pods: Dict[str, Pod] = field(default_factory=dict)
    """The smoke pods, as last seen."""
    images: Dict[str, Image] = field(default_factory=dict)
    """None is there for a node on which AUTO has found none."""
    refused: Dict[str, Failure] = field(default_factory=dict)
    warnings: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    """By pod."""
    with_dns: bool = False
    pod_subnets: Tuple[str, ...] = ()
    """Where the pods' addresses are expected; empty if that is not known."""
    traffic: Traffic = field(default_factory=Traffic)
    policies: Tuple[str, ...] = ()
    """The network policies that may apply to the pods. They are read only if a connection has failed."""
    swept: int = 0
    """How many earlier runs' remains were removed."""
    lost: Optional[Failure] = None
    """Why `pods` may be out of date."""
    left: Optional[Failure] = None
    """Why the pods could not be removed."""

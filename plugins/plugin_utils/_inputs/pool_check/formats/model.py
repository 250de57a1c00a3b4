# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A cluster's node pools before and after a change, whichever provider runs them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum

CONTROL_PLANE = "control plane"
"""That pool's name. It has a space, which no worker group's name has."""
VERSION = "kubernetesVersion"
CONTROL_PLANE_LABEL = "node-role.kubernetes.io/control-plane"


class Provider(Enum):
    GRIDSCALE = "gridscale"
    AKS = "AKS"
    EKS_ANYWHERE = "EKS Anywhere"


class Fate(Enum):
    """What a change does to the cluster itself."""

    KEPT = "kept"
    CREATED = "created"
    DELETED = "deleted"


class Unknown:
    """A value that only the provider can work out. It equals no other."""

    def __str__(self) -> str:
        return "(unknown)"


@dataclass(frozen=True)
class Hidden:
    """A value that may be compared, and never shown."""

    value: object = field(repr=False)

    def __str__(self) -> str:
        return "(sensitive)"


Value = int | str | Hidden | Unknown
Labels = frozenset[str]
"""The terms of a selector, or the labels of an object, such as `type=cp`."""


def selector(labels: Labels) -> str:
    return ",".join(sorted(labels))


@dataclass(frozen=True)
class Pool:
    count: Value
    shape: Mapping[str, Value] = field(default_factory=dict)
    """What its nodes are made of: their size or their versions, by the provider's names for them."""
    nodes: Labels = frozenset()
    """What selects its Nodes, if that can be said."""
    inline: bool = False
    """AKS: it is listed in the cluster's own agentPoolProfiles."""
    hardware: tuple[Labels, ...] | None = ()
    """EKS Anywhere: the selectors of its machines; None if they are more than labels."""


@dataclass(frozen=True)
class Change:
    provider: Provider
    cluster: str
    before: Mapping[str, Pool]
    after: Mapping[str, Pool]
    gaps: tuple[str, ...] = ()
    """What the file leaves open, so that `after` may lack pools."""
    advice: str = ""
    """How to close those gaps."""
    partial: bool = False
    """AKS: the deployment may have resources of single pools that the file does not name."""
    removed: tuple[str, ...] = ()
    """AKS: the pools whose own resource is deleted."""
    fate: Fate = Fate.KEPT
    omits_zero: str = ""
    """gridscale: why its Terraform provider may be one that leaves a zero rocket_storage out."""
    encoding: str = "utf-8"
    """EKS Anywhere: that of the cluster's YAML."""

    @property
    def says_something(self) -> bool:
        return bool(self.after or self.gaps or self.removed) or self.fate is not Fate.KEPT

    def subject(self, name: str) -> str:
        return f"{self.cluster}/{name}"

    def count_before(self, name: str) -> Value:
        return self.before[name].count if name in self.before else 0

    def counts(self, name: str) -> str:
        old, new = self.count_before(name), self.after[name].count
        return f"count stays {new}" if old == new else f"count {old} -> {new}"

    def growth(self, name: str) -> int:
        old, new = self.count_before(name), self.after[name].count
        return new - old if isinstance(old, int) and isinstance(new, int) else 0

    def reshaped(self, name: str) -> dict[str, tuple[Value, Value]]:
        """The old and the new value of what differs, or may differ, in a pool that exists."""
        old, new = self.before[name].shape if name in self.before else {}, self.after[name].shape
        return {key: (old[key], new[key]) for key in new if key in old and old[key] != new[key]}

    def verifications(self, *names: str) -> Iterator[str]:
        """The post_scale command for each of these pools that grows."""
        for name in names:
            wanted = self.after[name].nodes
            counts = [pool.count for pool in self.after.values() if wanted <= pool.nodes]
            if wanted and self.growth(name) > 0:
                yield (
                    "ansible-playbook scaleguard.kube.post_scale -e scaleguard_kubeconfig=KUBECONFIG"
                    f" -e 'scaleguard_node_selector={selector(wanted)}'"
                    f" -e scaleguard_node_count={sum(count for count in counts if isinstance(count, int))}"
                )

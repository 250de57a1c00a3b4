# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a pod that must move demands of its next node."""

from __future__ import annotations

from collections import Counter
from typing import FrozenSet, Iterable, Iterator, NamedTuple, Sequence, Tuple

from ..api import Object
from ..daemonsets import NODE_NAME, Requirement, Toleration, tolerations_of
from .selectors import REQUIRED, Namespaces, NodeChoice, PodTerm, choice_from, equal_to, selector_from, terms_from
from .usage import Port, ports_of, requests_of

ATTACHED = "attached volumes of "
"""With a CSI driver's name, a resource of the nodes on which that driver has a limit."""
ZONE_LABELS = {
    f"{prefix}/{level}": f"topology.kubernetes.io/{level}"
    for prefix in ("topology.kubernetes.io", "failure-domain.beta.kubernetes.io")
    for level in ("zone", "region")
}
"""With the label of a node that stands in for each."""

Group = Tuple[PodTerm, ...]
"""The pods that match all of these."""


class Spread(NamedTuple):
    term: PodTerm
    max_skew: int
    min_domains: int
    heeds_affinity: bool
    heeds_taints: bool


class Volume(NamedTuple):
    """One that only some nodes can reach."""

    name: str
    choices: Tuple[NodeChoice, ...]
    zones: Tuple[Requirement, ...]


class NodeRules(NamedTuple):
    """What does not depend on other pods."""

    choices: Tuple[NodeChoice, ...] = ()
    tolerations: Tuple[Toleration, ...] = ()
    volumes: Tuple[Volume, ...] = ()


class Demand(NamedTuple):
    """Pods with equal demands can take each other's places."""

    rules: NodeRules
    requests: Tuple[Tuple[str, int], ...]
    ports: Tuple[Port, ...]
    priority: int
    preempts: bool
    affinity: Group
    anti_affinity: Tuple[PodTerm, ...]
    spread: Tuple[Spread, ...]
    groups: FrozenSet[Group] = frozenset()
    """Those that it belongs to, of the groups that any moving pod asks about."""
    repelled_by: FrozenSet[PodTerm] = frozenset()
    """The anti-affinity terms of any pod that match it."""

    @property
    def asks_about(self) -> Iterator[Group]:
        yield from [self.affinity] if self.affinity else ()
        yield from ((term,) for term in self.anti_affinity)
        yield from ((each.term,) for each in self.spread)


def demand_from(pod: Object, volumes: Sequence[Object], pinned_to: str, namespaces: Namespaces) -> Demand:
    """`volumes` are the PersistentVolumes that its replacement will use, and `pinned_to` the node that it names."""
    spec = pod["spec"]
    affinity = spec.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED)
    selector = equal_to({**spec.get("nodeSelector", {}), **({NODE_NAME: pinned_to} if pinned_to else {})})
    rules = NodeRules(
        (*([(selector,)] if selector else ()), *([choice_from(affinity)] if affinity is not None else ())),
        tolerations_of(spec),
        tuple(each for each in map(volume_from, volumes) if each.choices or each.zones),
    )
    attached = Counter(ATTACHED + each["spec"]["csi"]["driver"] for each in volumes if "csi" in each["spec"])
    return Demand(
        rules,
        tuple(sorted((requests_of(pod) + attached).items())),
        ports_of(pod),
        spec.get("priority", 0),
        spec.get("preemptionPolicy") != "Never",
        terms_from(pod, "podAffinity", namespaces),
        terms_from(pod, "podAntiAffinity", namespaces),
        tuple(_spread(pod, spec.get("topologySpreadConstraints", ()))),
    )


def volume_from(item: Object) -> Volume:
    required, labels = item["spec"].get("nodeAffinity", {}).get("required"), item["metadata"].get("labels", {})
    zones = (Requirement(key, "In", tuple(labels[key].split("__"))) for key in ZONE_LABELS if key in labels)
    return Volume(item["metadata"]["name"], (choice_from(required),) if required else (), tuple(zones))


def _spread(pod: Object, constraints: Iterable[Object]) -> Iterator[Spread]:
    labels = pod["metadata"].get("labels", {})
    for each in constraints:
        if each["whenUnsatisfiable"] == "DoNotSchedule":
            selector = selector_from(each.get("labelSelector"))
            own = equal_to({key: labels[key] for key in each.get("matchLabelKeys", ()) if key in labels})
            # The scheduler counts no pod for an empty selector.
            selector = None if selector is None else (*selector, *own) or None
            yield Spread(
                PodTerm(each["topologyKey"], selector, frozenset([pod["metadata"]["namespace"]])),
                each["maxSkew"],
                each.get("minDomains", 1),
                each.get("nodeAffinityPolicy") != "Ignore",
                each.get("nodeTaintsPolicy") == "Honor",
            )

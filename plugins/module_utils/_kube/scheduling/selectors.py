# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The selectors by which pods and volumes choose nodes, and pods choose other pods."""

from __future__ import annotations

from typing import Callable, FrozenSet, Iterable, Mapping, NamedTuple, Optional, Tuple

from ..api import Object
from ..daemonsets import Requirement

Labels = Mapping[str, str]
Selector = Optional[Tuple[Requirement, ...]]
"""All its requirements must hold. None selects nothing."""
NodeChoice = Tuple[Tuple[Requirement, ...], ...]
"""Terms, of which one must hold. An empty term holds for no node."""
Namespaces = Callable[[], Mapping[str, Labels]]
"""The labels of each namespace, which are read only if a selector needs them."""

HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class PodTerm(NamedTuple):
    """Some pods, and the label by which the nodes that they run on are grouped."""

    topology: str
    selector: Selector
    namespaces: Optional[FrozenSet[str]]
    """None stands for all."""

    def matches(self, namespace: str, labels: Labels) -> bool:
        return (self.namespaces is None or namespace in self.namespaces) and selects(self.selector, labels)


def selects(selector: Selector, labels: Labels) -> bool:
    return selector is not None and all(each.holds(labels) for each in selector)


def chooses(choice: NodeChoice, labels: Labels) -> bool:
    return any(term and selects(term, labels) for term in choice)


def equal_to(labels: Labels) -> Tuple[Requirement, ...]:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


def selector_from(written: Object | None) -> Selector:
    if written is None:
        return None
    return (*equal_to(written.get("matchLabels", {})), *_requirements(written.get("matchExpressions", ())))


def choice_from(written: Object) -> NodeChoice:
    terms = written.get("nodeSelectorTerms") or ()
    return tuple(_requirements((*term.get("matchExpressions", ()), *term.get("matchFields", ()))) for term in terms)


def terms_from(pod: Object, kind: str, namespaces: Namespaces) -> Tuple[PodTerm, ...]:
    """The pod's required `podAffinity` or `podAntiAffinity`."""

    def reach(term: Object) -> FrozenSet[str] | None:
        named, selector = frozenset(term.get("namespaces", ())), selector_from(term.get("namespaceSelector"))
        if selector is None:
            return named or frozenset([pod["metadata"]["namespace"]])
        if not selector:
            return None
        return named.union(name for name, labels in namespaces().items() if selects(selector, labels))

    terms = pod["spec"].get("affinity", {}).get(kind, {}).get(REQUIRED, ())
    return tuple(PodTerm(term["topologyKey"], selector_from(term.get("labelSelector")), reach(term)) for term in terms)


def _requirements(written: Iterable[Object]) -> Tuple[Requirement, ...]:
    return tuple(Requirement(each["key"], each["operator"], tuple(each.get("values", ()))) for each in written)

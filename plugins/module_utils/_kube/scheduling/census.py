# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The nodes, and the sum of what runs on each. No pod is kept, so its size does not grow with their number."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from typing import Mapping, Tuple

from ..api import Object
from ..daemonsets import NODE_NAME, Taint
from ..nodes import is_ready
from .demand import ATTACHED, ZONE_LABELS, Demand, Group, NodeRules, Volume
from .selectors import Labels, Namespaces, PodTerm, chooses, terms_from
from .usage import Port, amounts, has_finished, ports_of, requests_of

_NOT_CHOSEN = "not matched by its nodeSelector, node affinity or nodeName"
_Pairs = Tuple[Tuple[str, str], ...]
CORDON = Taint("node.kubernetes.io/unschedulable", effect="NoSchedule")


class Load:
    """Some of the pods of one node."""

    __slots__ = ("groups", "ports", "repels", "requests")

    def __init__(self) -> None:
        self.requests: Counter[str] = Counter()
        self.ports: tuple[Port, ...] = ()
        self.groups: dict[Group, int] = {}
        self.repels: frozenset[PodTerm] = frozenset()


class Target:
    """A node, as the scheduler sees it."""

    def __init__(self, item: Object, *, is_leaving: bool) -> None:
        spec = item.get("spec", {})
        self.name: str = item["metadata"]["name"]
        self.labels: Labels = {**item["metadata"].get("labels", {}), NODE_NAME: self.name}
        self.is_leaving, self.is_ready = is_leaving, is_ready(item)
        taints = (Taint(each["key"], each.get("value", ""), each["effect"]) for each in spec.get("taints", ()))
        cordon = [CORDON] if is_leaving or spec.get("unschedulable") else []
        self._taints = (*cordon, *(each for each in taints if each.effect != "PreferNoSchedule"))
        self.allocatable = amounts(item.get("status", {}).get("allocatable", {}))
        self.loads: dict[int, Load] = defaultdict(Load)
        """By the pods' priority."""

    def is_chosen(self, rules: NodeRules) -> bool:
        return all(chooses(choice, self.labels) for choice in rules.choices)

    def untolerated(self, rules: NodeRules) -> Taint | None:
        return next((taint for taint in self._taints if not any(t.tolerates(taint) for t in rules.tolerations)), None)

    def reaches(self, volume: Volume) -> bool:
        zones = {key: self.labels.get(key, self.labels.get(other, "")) for key, other in ZONE_LABELS.items()}
        in_zone = not any(zones.values()) or all(each.holds(zones) for each in volume.zones)
        return in_zone and all(chooses(choice, self.labels) for choice in volume.choices)

    def refusal(self, rules: NodeRules) -> str:
        """Why the pod cannot run here, whatever else does; empty if it can."""
        if not self.is_chosen(rules):
            return _NOT_CHOSEN
        if volume := next((each for each in rules.volumes if not self.reaches(each)), None):
            return f"no access to the volume {volume.name}"
        if not self.is_ready:
            return "not Ready"
        taint = self.untolerated(rules)
        return "" if taint is None else "cordoned" if taint == CORDON else f"taint {taint}"


class Census:
    def __init__(
        self, nodes: Mapping[str, Target], moving: Mapping[str, tuple[Object, Demand]], namespaces: Namespaces
    ) -> None:
        """`moving` has each pod that must move, by its name."""
        self.nodes, self._namespaces = nodes, namespaces
        self._moving = {name: (*_identity(pod), demand) for name, (pod, demand) in moving.items()}
        self._groups = {group for _pod, demand in moving.values() for group in demand.asks_about}
        # The pods of one workload have the same labels, and follow each other in the list.
        self._groups_of = lru_cache(maxsize=64)(self._matching_groups)
        self._repelled: dict[PodTerm, frozenset[str]] = {}
        """The moving pods that each anti-affinity term matches."""

    def count(self, pod: Object) -> None:
        """One that is ending or has ended holds nothing for long."""
        node = self.nodes.get(pod["spec"].get("nodeName", ""))
        if node is None or has_finished(pod) or "deletionTimestamp" in pod["metadata"]:
            return
        load = node.loads[pod["spec"].get("priority", 0)]
        load.requests.update(requests_of(pod, as_running=True))
        load.ports += ports_of(pod)
        for group in self._groups_of(*_identity(pod)):
            load.groups[group] = load.groups.get(group, 0) + 1
        if repels := [term for term in terms_from(pod, "podAntiAffinity", self._namespaces) if self._repels(term)]:
            load.repels = load.repels.union(repels)

    def limit_volumes(self, csi_node: Object, attached: Mapping[tuple[str, str], int]) -> None:
        """`attached` counts by node and driver."""
        node = self.nodes.get(csi_node["metadata"]["name"])
        for driver in csi_node["spec"].get("drivers") or ():
            if node and (limit := driver.get("allocatable", {}).get("count")) is not None:
                node.allocatable[ATTACHED + driver["name"]] = limit - attached.get((node.name, driver["name"]), 0)

    def demands(self) -> dict[str, Demand]:
        """Of the moving pods, once all pods are counted."""
        for _namespace, _labels, demand in self._moving.values():
            for term in demand.anti_affinity:
                self._repels(term)
        return {
            name: demand._replace(
                groups=frozenset(self._groups_of(namespace, labels)),
                repelled_by=frozenset(term for term, names in self._repelled.items() if name in names),
            )
            for name, (namespace, labels, demand) in self._moving.items()
        }

    def _matching_groups(self, namespace: str, pairs: _Pairs) -> list[Group]:
        labels = dict(pairs)
        return [group for group in self._groups if all(term.matches(namespace, labels) for term in group)]

    def _repels(self, term: PodTerm) -> frozenset[str]:
        if term not in self._repelled:
            moving = self._moving.items()
            matched = (name for name, (space, pairs, _demand) in moving if term.matches(space, dict(pairs)))
            self._repelled[term] = frozenset(matched)
        return self._repelled[term]


def _identity(pod: Object) -> tuple[str, _Pairs]:
    return pod["metadata"]["namespace"], tuple(pod["metadata"].get("labels", {}).items())

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""kube-scheduler's filters, over the pods that stay and those that have been placed so far."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Callable, Iterable, Iterator, Mapping, Sequence

from .census import Load, Target
from .demand import ATTACHED, Demand, Group, NodeRules, Spread
from .selectors import PodTerm
from .usage import PODS

Filter = Callable[[Target], str]
"""Why a node refuses the pod; empty if it does not."""


class Remaining:
    """The nodes that stay, without the pods whose priority is below `floor`."""

    def __init__(self, nodes: Iterable[Target], floor: float = -math.inf) -> None:
        self.everywhere = tuple(nodes)
        self.nodes = tuple(node for node in self.everywhere if not node.is_leaving)
        self._floor = floor
        remember = lru_cache(maxsize=None)
        self.free, self.open_to = remember(self._free), remember(self._open_to)
        self.members, self.repelling = remember(self._members), remember(self._repelling)
        self.spread = remember(self._spread)

    def loads(self, node: Target) -> Iterator[Load]:
        return (load for priority, load in node.loads.items() if priority >= self._floor)

    def _free(self, node: Target) -> Counter[str]:
        free = node.allocatable.copy()
        for load in self.loads(node):
            free.subtract(load.requests)
        return free

    def _open_to(self, rules: NodeRules) -> tuple[Target, ...]:
        return tuple(node for node in self.nodes if not node.refusal(rules))

    def _members(self, group: Group, topology: str, *, with_leaving: bool = False) -> frozenset[str]:
        """The domains in which a pod of the group runs."""
        nodes = (node for node in (self.everywhere if with_leaving else self.nodes) if topology in node.labels)
        return frozenset(node.labels[topology] for node in nodes if any(group in e.groups for e in self.loads(node)))

    def _repelling(self, term: PodTerm) -> frozenset[str]:
        """The domains in which a pod runs that has this anti-affinity."""
        nodes = (node for node in self.nodes if any(term in load.repels for load in self.loads(node)))
        return frozenset(node.labels[term.topology] for node in nodes if term.topology in node.labels)

    def _spread(self, demand: Demand, rule: Spread, *, with_leaving: bool = False) -> Mapping[str, int]:
        """How many of the pods run in each domain that counts."""
        counts: dict[str, int] = defaultdict(int)
        for node in self.everywhere if with_leaving else self.nodes:
            if counts_for(demand, rule, node):
                counts[node.labels[rule.term.topology]] += sum(e.groups.get((rule.term,), 0) for e in self.loads(node))
        return dict(counts)


class Arrangement:
    """Moving pods that have been given nodes."""

    def __init__(self, remaining: Remaining) -> None:
        self.remaining = remaining
        self.placed: list[tuple[Demand, Target]] = []
        self._on: dict[Target, list[Demand]] = defaultdict(list)
        self._free: dict[Target, Counter[str]] = {}

    def place(self, demand: Demand, node: Target) -> None:
        self.placed.append((demand, node))
        self._on[node].append(demand)
        self._free[node] = self.free(node).copy()
        self._free[node].subtract(dict(demand.requests))

    def undo(self) -> None:
        demand, node = self.placed.pop()
        self._on[node].pop()
        self._free[node].update(dict(demand.requests))

    def free(self, node: Target) -> Counter[str]:
        return self._free[node] if node in self._free else self.remaining.free(node)

    def filter_for(self, demand: Demand) -> Filter:
        """For the nodes that are open to the pod."""
        return first_refusal([*self.lasting_filters(demand), self._affinity(demand), *self._spread(demand)])

    def lasting_filters(self, demand: Demand) -> list[Filter]:
        """Those whose refusal stands, whatever is placed later."""
        return [lambda node: self._lack(demand, node), *self._anti_affinity(demand)]

    def _lack(self, demand: Demand, node: Target) -> str:
        free = self.free(node)
        for name, amount in demand.requests:
            if amount > free[name] and is_limited(node, name):
                return "no room for another pod" if name == PODS else f"too little {name}"
        if not demand.ports:
            return ""
        held = [port for load in self.remaining.loads(node) for port in load.ports]
        held += [port for other in self._on.get(node, ()) for port in other.ports]
        return next((f"host port {port.number} is taken" for port in demand.ports if port.clashes(held)), "")

    def _anti_affinity(self, demand: Demand) -> Iterator[Filter]:
        for term in demand.anti_affinity:
            taken = self._domains_of((term,), term.topology)
            yield _outside(term.topology, taken, "its pod anti-affinity")
        for term in demand.repelled_by:
            placed = (node.labels.get(term.topology) for other, node in self.placed if term in other.anti_affinity)
            yield _outside(term.topology, self.remaining.repelling(term).union(placed), "another pod's anti-affinity")

    def _affinity(self, demand: Demand) -> Filter:
        domains = {term.topology: self._domains_of(demand.affinity, term.topology) for term in demand.affinity}
        is_first = demand.affinity in demand.groups and not any(domains.values())
        return within(domains, anywhere=is_first)

    def _spread(self, demand: Demand) -> Iterator[Filter]:
        for rule in demand.spread:
            counts = self.spread_counts(demand, rule, self.placed)
            yield evenly(demand, rule, counts, min(counts.values()) if len(counts) >= rule.min_domains else 0)

    def spread_counts(self, demand: Demand, rule: Spread, placed: Iterable[tuple[Demand, Target]]) -> dict[str, int]:
        counts = dict(self.remaining.spread(demand, rule))
        for other, node in placed:
            if (rule.term,) in other.groups and counts_for(demand, rule, node):
                counts[node.labels[rule.term.topology]] += 1
        return counts

    def _domains_of(self, group: Group, topology: str) -> frozenset[str]:
        nodes = (node for other, node in self.placed if group in other.groups and topology in node.labels)
        return self.remaining.members(group, topology).union(node.labels[topology] for node in nodes)


def is_limited(node: Target, resource: str) -> bool:
    """A node has none of a resource that it does not list, but takes any number of volumes that it sets no limit to."""
    return resource in node.allocatable or not resource.startswith(ATTACHED)


def first_refusal(filters: Sequence[Filter]) -> Filter:
    def refusal(node: Target) -> str:
        for each in filters:
            if reason := each(node):
                return reason
        return ""

    return refusal


def within(domains: Mapping[str, frozenset[str]], *, anywhere: bool) -> Filter:
    """The filter of a pod affinity. With `anywhere`, a node has only to have the labels."""

    def refusal(node: Target) -> str:
        holds = all(key in node.labels and (anywhere or node.labels[key] in own) for key, own in domains.items())
        return "" if holds else "its pod affinity"

    return refusal


def evenly(demand: Demand, rule: Spread, counts: Mapping[str, int], fewest: int) -> Filter:
    key, most = rule.term.topology, fewest + rule.max_skew - ((rule.term,) in demand.groups)
    reason = f"its topology spread over {key}"
    return lambda node: "" if key in node.labels and counts.get(node.labels[key], 0) <= most else reason


def counts_for(demand: Demand, rule: Spread, node: Target) -> bool:
    return (
        all(each.term.topology in node.labels for each in demand.spread)
        and (not rule.heeds_affinity or node.is_chosen(demand.rules))
        and not (rule.heeds_taints and node.untolerated(demand.rules))
    )


def _outside(topology: str, domains: frozenset[str | None], reason: str) -> Filter:
    return lambda node: reason if topology in node.labels and node.labels[topology] in domains else ""

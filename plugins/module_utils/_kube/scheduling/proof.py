# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Proves that pods cannot be placed, in any order and with any choice that the scheduler may make.

Each rule that a later placement or a preemption could satisfy is taken at its most lenient.
"""

from __future__ import annotations

import math
from collections import Counter
from functools import lru_cache
from typing import Iterator, Sequence

from .census import Target
from .demand import ATTACHED, Demand, Spread
from .filters import Arrangement, Filter, Remaining, evenly, first_refusal, is_limited, within

_MOST_TRIES = 200_000
"""How many times the search may try a pod on a node."""
_DEEPEST = 300


class _GaveUpError(Exception):
    pass


class Prover:
    def __init__(self, remaining: Remaining, moving: Sequence[Demand]) -> None:
        self._all, self._moving = remaining, Counter(moving)
        self._priorities = {priority for node in remaining.nodes for priority in node.loads}
        self._above = lru_cache(maxsize=None)(lambda floor: Remaining(remaining.everywhere, floor))
        self._fewest = lru_cache(maxsize=None)(self._highest_minimum)
        self._tries = 0

    def floor_of(self, demand: Demand) -> float:
        """Pods of a lower priority make room for it."""
        displaces = demand.preempts and any(priority < demand.priority for priority in self._priorities)
        return demand.priority if displaces else -math.inf

    def refusals(self, demand: Demand) -> Counter[str] | None:
        """Why each node refuses the pod even if it moves alone; None if one may take it."""
        remaining = self._remaining(self.floor_of(demand))
        refusal = self._lenient(Arrangement(remaining), demand)
        if not all(map(refusal, remaining.open_to(demand.rules))):
            return None
        return Counter(node.refusal(demand.rules) or refusal(node) for node in remaining.nodes)

    def cannot_all_fit(self, demands: Sequence[Demand]) -> list[Demand]:
        """Some of `demands` for which there is no room together; none if that is not proved."""
        for floor in sorted(set(map(self.floor_of, demands))):
            counts = Counter(each for each in demands if self.floor_of(each) <= floor)
            arrangement = Arrangement(self._remaining(floor))
            homes = {each: self._homes(arrangement, each) for each in counts}
            for own in counts:
                if counts[own] > _places(arrangement, own, homes[own]):
                    return [own]
            for nodes in dict.fromkeys((*map(frozenset, homes.values()), frozenset().union(*homes.values()))):
                inside = {each: count for each, count in counts.items() if nodes.issuperset(homes[each])}
                if short := _short_of(arrangement, inside, nodes):
                    return [each for each in inside if short in dict(each.requests)]
            if stuck := self._search(arrangement, counts, homes):
                return stuck
        return []

    def _remaining(self, floor: float) -> Remaining:
        return self._all if floor == -math.inf else self._above(floor)

    def _homes(self, arrangement: Arrangement, demand: Demand) -> list[Target]:
        refusal = self._lenient(arrangement, demand)
        return [node for node in arrangement.remaining.open_to(demand.rules) if not refusal(node)]

    def _search(
        self, arrangement: Arrangement, counts: Counter[Demand], homes: dict[Demand, list[Target]]
    ) -> list[Demand]:
        order = [each for each in sorted(counts, key=lambda each: len(homes[each])) for _copy in range(counts[each])]
        deepest = 0

        def extend(depth: int, start: int) -> bool:
            nonlocal deepest
            deepest = max(deepest, depth)
            if depth == len(order):
                return True
            demand, nodes = order[depth], homes[order[depth]]
            refusal = self._lenient(arrangement, demand)
            for index in range(start, len(nodes)):
                self._tries += 1
                if self._tries > _MOST_TRIES or depth > _DEEPEST:
                    raise _GaveUpError
                if not refusal(nodes[index]):
                    self._tries += depth
                    arrangement.place(demand, nodes[index])
                    # Equal pods are tried in one order only.
                    if extend(depth + 1, index if order[depth + 1 : depth + 2] == [demand] else 0):
                        return True
                    arrangement.undo()
            return False

        try:
            return [] if extend(0, 0) else order[: deepest + 1]
        except _GaveUpError:
            return []

    def _lenient(self, arrangement: Arrangement, demand: Demand) -> Filter:
        return first_refusal(
            [*arrangement.lasting_filters(demand), self._affinity(demand), *self._spread(arrangement, demand)]
        )

    def _affinity(self, demand: Demand) -> Filter:
        """A pod may follow one that moves too, or one that has not left yet."""
        group = demand.affinity
        leads = any(group in other.groups and other.affinity != group for other in self._moving)
        lasting = self._remaining(max(map(self.floor_of, self._moving)) if group else -math.inf)
        is_first = group in demand.groups and not any(lasting.members(group, term.topology) for term in group)
        domains = {term.topology: self._all.members(group, term.topology, with_leaving=True) for term in group}
        return within(domains, anywhere=leads or is_first)

    def _spread(self, arrangement: Arrangement, demand: Demand) -> Iterator[Filter]:
        """Pods without this constraint may come after those with it, so they do not count against it."""
        for rule in demand.spread:
            equals = (each for each in arrangement.placed if each[0] == demand)
            yield evenly(demand, rule, arrangement.spread_counts(demand, rule, equals), self._fewest(demand, rule))

    def _highest_minimum(self, demand: Demand, rule: Spread) -> int:
        """The most pods that the emptiest domain can have when this one is placed."""
        counts = dict(self._all.spread(demand, rule))
        if len(counts) < rule.min_domains:
            return 0
        others = self._moving - Counter([demand])
        coming = {other: number for other, number in others.items() if (rule.term,) in other.groups}
        for other, number in coming.items():
            remaining = self._remaining(self.floor_of(other))
            refusal = first_refusal(Arrangement(remaining).lasting_filters(other))
            nodes = (node for node in remaining.open_to(other.rules) if not refusal(node))
            for domain in counts.keys() & {node.labels.get(rule.term.topology) for node in nodes}:
                counts[domain] += number
        return min(counts.values())


def _places(arrangement: Arrangement, demand: Demand, nodes: Sequence[Target]) -> float:
    """At most how many such pods the nodes take."""

    def on(node: Target) -> int:
        free = arrangement.free(node)
        fitting = min(free[name] // amount for name, amount in demand.requests if is_limited(node, name))
        return min(fitting, 1) if demand.ports else fitting

    most = sum(map(on, nodes))
    for key in (term.topology for term in demand.anti_affinity if term in demand.repelled_by):
        domains = {node.labels[key] for node in nodes if key in node.labels}
        most = min(most, len(domains) + sum(on(node) for node in nodes if key not in node.labels))
    return most


def _short_of(arrangement: Arrangement, counts: dict[Demand, int], nodes: frozenset[Target]) -> str:
    """A resource of which the pods ask for more than the nodes have free in all."""
    asked: Counter[str] = Counter()
    for demand, number in counts.items():
        asked.update({name: amount * number for name, amount in demand.requests if not name.startswith(ATTACHED)})
    short = (name for name, amount in asked.items() if amount > sum(max(arrangement.free(n)[name], 0) for n in nodes))
    return next(short, "")

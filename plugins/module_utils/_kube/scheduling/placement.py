# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Will each pod that must move get a node?

The scheduler takes pods in the order in which they come, and chooses among nodes partly by chance. So a pod fits if
it does in each of several such runs, and has no room only if that is proved.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from itertools import chain, islice
from typing import Dict, Mapping, Sequence

from .census import Census, Target
from .demand import Demand
from .filters import Arrangement, Remaining, evenly, first_refusal
from .proof import Prover
from .usage import PODS

_FEWEST_RUNS, _MOST_RUNS, _PLACEMENTS = 24, 200, 2400
"""The fewer pods must move, the more runs are made."""
_COMPARED = 20
"""Among how many fitting nodes a run chooses. In a large cluster the scheduler too looks only at some."""


class Fit(Enum):
    FITS = "fits"
    NO_NODE = "no_node"
    """Not even alone."""
    NO_ROOM = "no_room"
    """Not together with the others."""
    PREEMPTS = "preempts"
    BY_ORDER = "by_order"
    """In some runs, and not in others."""
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Placement:
    fit: Fit
    refusals: Dict[str, int] = field(default_factory=dict)
    """How many nodes refuse the pod for each reason."""
    waits_for_deletion: bool = False
    """Whether its topology spread holds it back for as long as the cordoned Node exists."""
    lost_claim: str = ""
    """One that it needs on any node, and that will be gone."""


@dataclass(frozen=True)
class Placements:
    pods: Dict[str, Placement] = field(default_factory=dict)
    requested: Dict[str, float] = field(default_factory=dict)
    """Afterwards, the share of each resource that is requested on the nodes which are open to a moving pod."""


def place(census: Census) -> Placements:
    demands, remaining = census.demands(), Remaining(census.nodes.values())
    prover = Prover(remaining, list(demands.values()))
    alone = {demand: prover.refusals(demand) for demand in set(demands.values())}
    found = {name: Placement(Fit.NO_NODE, dict(why)) for name in demands if (why := alone[demands[name]]) is not None}
    rest = {name: demand for name, demand in demands.items() if name not in found}
    runs = _Runs(remaining, rest)
    count = min(max(_PLACEMENTS // max(len(rest), 1), _FEWEST_RUNS), _MOST_RUNS)
    left = [runs.left_over(seed) for seed in range(count)]
    stuck = prover.cannot_all_fit(list(rest.values())) if all(left) else []
    fewest = min(range(count), key=lambda seed: len(left[seed]))
    blamed = [name for name in left[fewest] if rest[name] in stuck] or (left[fewest] if stuck else [])
    sometimes = set(chain.from_iterable(left))
    for name, demand in rest.items():
        if name in left[fewest]:
            may_preempt = prover.floor_of(demand) > -math.inf
            fit = Fit.NO_ROOM if name in blamed else Fit.PREEMPTS if may_preempt else Fit.UNDECIDED
            found[name] = Placement(fit, dict(left[fewest][name]))
        elif name in sometimes and not stuck:
            found[name] = Placement(Fit.BY_ORDER)
        else:
            found[name] = Placement(Fit.FITS, waits_for_deletion=_waits_for_deletion(remaining, demand))
    return Placements(found, _requested(remaining, list(rest.values())))


class _Runs:
    def __init__(self, remaining: Remaining, demands: Mapping[str, Demand]) -> None:
        self._remaining, self._demands = remaining, demands
        self._homes = lru_cache(maxsize=None)(self._homes_of)
        self._closed = lru_cache(maxsize=None)(self._closed_to)

    def left_over(self, seed: int) -> dict[str, Counter[str]]:
        """The pods that get no node in one run, and why. As in the scheduler, a pod that fails is tried again."""
        chance, arrangement = random.Random(seed), Arrangement(self._remaining)  # noqa: S311
        waiting = sorted(self._demands)
        chance.shuffle(waiting)
        if seed < 4:  # the worst and the best order: those with the least choice last, or first
            waiting.sort(key=lambda name: len(self._homes(self._demands[name])), reverse=seed < 2)
        while True:
            left = [name for name in waiting if not self._put(arrangement, self._demands[name], chance, seed)]
            if len(left) == len(waiting):
                why = {demand: self._refusals(arrangement, demand) for demand in {self._demands[n] for n in left}}
                return {name: why[self._demands[name]] for name in left}
            waiting = left

    def _put(self, arrangement: Arrangement, demand: Demand, chance: random.Random, seed: int) -> bool:
        homes, refusal = self._homes(demand), arrangement.filter_for(demand)
        start = chance.randrange(len(homes) or 1)
        fitting = list(islice((node for node in homes[start:] + homes[:start] if not refusal(node)), _COMPARED))
        if fitting:
            emptiest = max(fitting, key=lambda node: _emptiness(arrangement, node))
            arrangement.place(demand, chance.choice(fitting) if seed % 2 else emptiest)
        return bool(fitting)

    def _homes_of(self, demand: Demand) -> list[Target]:
        refusal = first_refusal(Arrangement(self._remaining).lasting_filters(demand))
        return [node for node in self._remaining.open_to(demand.rules) if not refusal(node)]

    def _closed_to(self, demand: Demand) -> Counter[str]:
        refusal = first_refusal(Arrangement(self._remaining).lasting_filters(demand))
        return Counter(filter(None, (node.refusal(demand.rules) or refusal(node) for node in self._remaining.nodes)))

    def _refusals(self, arrangement: Arrangement, demand: Demand) -> Counter[str]:
        return self._closed(demand) + Counter(map(arrangement.filter_for(demand), self._homes(demand)))


def _emptiness(arrangement: Arrangement, node: Target) -> float:
    free = arrangement.free(node)
    return sum(free[name] / node.allocatable[name] for name in ("cpu", "memory") if node.allocatable[name])


def _waits_for_deletion(remaining: Remaining, demand: Demand) -> bool:
    """A cordoned node is still a domain, and may be the emptiest once this pod has left it."""
    filters = []
    for rule in demand.spread:
        counts, staying = remaining.spread(demand, rule, with_leaving=True), remaining.spread(demand, rule)
        if (rule.term,) in demand.groups and (leaving := counts.keys() - staying.keys()):
            filters.append(evenly(demand, rule, counts, max(min(counts[domain] for domain in leaving) - 1, 0)))
    return bool(filters) and all(map(first_refusal(filters), remaining.open_to(demand.rules)))


def _requested(remaining: Remaining, demands: Sequence[Demand]) -> dict[str, float]:
    nodes = set(chain.from_iterable(map(remaining.open_to, {each.rules for each in demands})))
    shares = {}
    for name in ("cpu", "memory", PODS):
        moved = sum(dict(each.requests).get(name, 0) for each in demands)
        total, free = sum(n.allocatable[name] for n in nodes), sum(remaining.free(n)[name] for n in nodes)
        if moved and total:
            shares[name] = (total - free + moved) / total
    return shares

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which of the metrics that an expression reads are missing, why, and whether it can do without them."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import Enum

from .model import Need, Reads, Selector, Server
from .names import RETIRED, RETIRING, appears_late, may_be_empty, source_of, with_units


class Why(Enum):
    """The gravest first."""

    RENAMED = "renamed"
    NEVER_SCRAPED = "never_scraped"
    NOT_EXPORTED = "not_exported"
    NOT_COUNTED_YET = "not_counted_yet"


@dataclass(frozen=True)
class Gap:
    metric: str
    why: Why
    detail: str = ""
    """The metric's new name, or the series that would show that its source is scraped."""
    vital: bool = True
    """Whether the expression has no result without it."""


def gaps(reads: Reads | Selector, server: Server, through: tuple[str, ...] = ()) -> list[Gap]:
    """`through` has the recording rules that led here, as one may read its own output."""
    if isinstance(reads, Selector):
        return _of_selector(reads, server, through)
    by_part = [gaps(part, server, through) for part in reads.parts]
    found = list(dict.fromkeys(gap for part in by_part for gap in part))
    if reads.need is Need.NONE:  # absence is what it looks for, but a retired name is absent for good
        return [replace(gap, vital=False) for gap in found if gap.why is Why.RENAMED]
    if reads.need is Need.ANY:
        choices = [part for source, part in zip(reads.parts, by_part, strict=True) if _reads_anything(source)]
        best = max(choices, key=_health, default=[])
        # With a default, such as `or vector(0)`, there is a result, but it says nothing.
        return best if len(choices) == len(by_part) else [replace(gap, vital=False) for gap in best]
    return found


def _of_selector(selector: Selector, server: Server, through: tuple[str, ...]) -> list[Gap]:
    name = selector.name
    if name.startswith("ALERTS"):  # Prometheus writes these itself, while an alert is active
        return []
    if selector.is_pattern and not any(re.fullmatch(name, each) for each in server.metrics):
        return [Gap(f'{{__name__=~"{name}"}}', Why.NOT_EXPORTED)]
    if selector.is_pattern or name in server.metrics:
        job = f'{{job="{selector.job}"}}'
        return [Gap(name + job, Why.NEVER_SCRAPED, job)] if selector.job and selector.job not in server.jobs else []
    if name in server.records:
        inputs = [] if name in through else gaps(server.records[name], server, (*through, name))
        return inputs or [Gap(name, Why.NOT_COUNTED_YET)]
    return [_of_absent(name, server)]


def _of_absent(name: str, server: Server) -> Gap:
    source = source_of(name)
    scraped = any(each.startswith(source) for each in server.metrics)
    if scraped and name in server.declared:
        dropped = server.declared[name] == "gauge" and not may_be_empty(name)
        return Gap(name, Why.NOT_EXPORTED if dropped else Why.NOT_COUNTED_YET)
    if scraped and name in RETIRING:
        return Gap(name, Why.RENAMED, RETIRING[name])
    if new := RETIRED.get(name) or next((each for each in with_units(name) if each in server.metrics), ""):
        return Gap(name, Why.RENAMED, new)
    if ":" in name:  # by convention, only recording rules write such names
        return Gap(name, Why.NEVER_SCRAPED, name)
    if not scraped:
        return Gap(name, Why.NEVER_SCRAPED, f"{source}*")
    return Gap(name, Why.NOT_COUNTED_YET if appears_late(name) else Why.NOT_EXPORTED)


def _reads_anything(reads: Reads | Selector) -> bool:
    return isinstance(reads, Selector) or any(map(_reads_anything, reads.parts))


def _health(found: list[Gap]) -> int:
    return min((list(Why).index(gap.why) for gap in found if gap.vital), default=len(Why))

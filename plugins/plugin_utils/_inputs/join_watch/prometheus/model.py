# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The rules that a Prometheus has loaded, and the metrics that it has."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum


@dataclass(frozen=True)
class Selector:
    name: str
    is_pattern: bool = False
    job: str = ""


class Need(Enum):
    """How an expression's result rests on its parts."""

    ALL = "all"
    ANY = "any"
    NONE = "none"
    """The parts of `absent()`, and the right side of `unless`."""


@dataclass(frozen=True)
class Reads:
    """An expression, reduced to what it reads. A constant has no parts."""

    need: Need = Need.ALL
    parts: tuple[Reads | Selector, ...] = ()


@dataclass(frozen=True)
class Rule:
    name: str
    group: str
    reads: Reads | Selector = field(default_factory=Reads)
    unparsed: str = ""
    error: str = ""
    """Why its last evaluation failed."""
    firing: bool = False
    silence_alert: str = ""
    """The alert that, by this rule's annotation, fires when its source is installed but not scraped."""


@dataclass(frozen=True)
class Server:
    alerts: tuple[Rule, ...] = ()
    records: Mapping[str, Reads] = field(default_factory=dict)
    """What the recording rules read, by the metric that they write."""
    metrics: frozenset[str] = frozenset()
    """Those with recent samples."""
    declared: Mapping[str, str] = field(default_factory=dict)
    """The type of each that a target describes, even if it has no samples or metric_relabel_configs drops them."""
    jobs: frozenset[str] = frozenset()

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The first question to a host: Ansible's facts, for the plan, and its platform, for the checks."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Optional, Tuple

from ..._core.module import Module
from .listing import read_listing
from .platform import Platform, read_platform
from .tree import Tree
from .tunnels import Tunnel, read_tunnels


@dataclass(frozen=True)
class FactsQuestion:
    timeout: float
    bin_dir: str = ""
    facts_only: bool = False
    with_listing: bool = False


@dataclass(frozen=True)
class HostFacts:
    facts: Dict[str, object]
    """As in `ansible_facts`. They are given to the plan, and never stored in Ansible."""
    platform: Optional[Platform] = None
    os_release: str = ""
    """The text of that file, by which kubespray's first tasks tell the distribution."""
    listing: Dict[str, str] = field(default_factory=dict)
    tunnels: Tuple[Tunnel, ...] = ()
    """Only with `facts_only`, as a new host has none yet."""


def read_facts(module: Module, question: FactsQuestion) -> HostFacts:
    from .collectors import collect_facts  # noqa: PLC0415 - the controller imports this file, and needs no collector

    platform = None if question.facts_only else read_platform(question.bin_dir, question.timeout)
    listing = read_listing(Tree()) if question.with_listing else {}
    tunnels = read_tunnels(question.timeout) if question.facts_only else ()
    return HostFacts(collect_facts(module), platform, Tree().text("/etc/os-release"), listing, tunnels)

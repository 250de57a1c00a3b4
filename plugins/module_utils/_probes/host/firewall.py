# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a host's firewall does with forwarded packets, which is all traffic of pods that leaves the node."""

from __future__ import annotations

import json
import re
import subprocess
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, Dict, Iterator, List, Mapping, Sequence, Tuple

from ..._core.programs import output_of
from .tree import Tree

_NO_EFFECT = ("counter", "log", "comment")
_UNNAMED = "?"
_DOCKER_BRIDGE = re.compile(r'"(docker0|docker_gwbridge|br-[0-9a-f]{12})"')

Listing = Callable[[str], List[Dict[str, Any]]]
"""What nft lists for a chain of one table."""


@dataclass(frozen=True)
class ForwardChain:
    name: str
    """With its family and table, as nft takes it."""
    closed_by: str = ""
    """`policy` or `rule`, if that stops whatever no earlier rule has accepted."""
    has_own_rules: bool = False
    """Whether it may accept some, by other rules than those of Kubernetes and Docker."""


@dataclass(frozen=True)
class Firewall:
    is_known: bool = True
    chains: Tuple[ForwardChain, ...] = ()


def read_firewall(tree: Tree, timeout: float) -> Firewall:
    """iptables keeps its rules in nftables too, on all but old distributions."""
    kernel = tree.text("/proc/sys/kernel/osrelease").strip()
    if "filter" in tree.text("/proc/net/ip_tables_names").split():
        return Firewall(is_known=False)
    if "/nf_tables.ko" in tree.text(f"/lib/modules/{kernel}/modules.dep") and not tree.has("/sys/module/nf_tables"):
        return Firewall()  # there can be no rule, and nft would load the module
    try:
        return Firewall(chains=_forward_chains(timeout))
    except (FileNotFoundError, subprocess.CalledProcessError):
        return Firewall(is_known=False)


def _forward_chains(timeout: float) -> Tuple[ForwardChain, ...]:
    def listed(*what: str) -> list[dict[str, Any]]:
        return list(json.loads(output_of("nft", "--json", "list", *what, timeout=timeout, check=True))["nftables"])

    # The whole rule set of a node with many Services would take seconds.
    chains = (each["chain"] for each in listed("chains") if each.get("chain", {}).get("hook") == "forward")
    return tuple(
        forward_chain(each, partial(listed, "chain", each["family"], each["table"]))
        for each in chains
        if each["family"] in ("ip", "inet")
    )


def forward_chain(chain: Mapping[str, Any], listing_of: Listing) -> ForwardChain:
    name = f"{chain['family']} {chain['table']} {chain['name']}"
    accepts = False
    for steps in _rules(chain["name"], listing_of):
        if len(steps) == 1 and (_stops(steps[0]) or _xt(steps[0]) == _UNNAMED):
            return ForwardChain(name, "rule", accepts or _xt(steps[0]) == _UNNAMED)
        accepts = accepts or _may_accept(steps, listing_of)
    return ForwardChain(name, "policy" if chain.get("policy") == "drop" else "", accepts)


def _rules(chain: str, listing_of: Listing) -> Iterator[list[Mapping[str, Any]]]:
    for rule in (each["rule"]["expr"] for each in listing_of(chain) if "rule" in each):
        yield [step for step in rule if set(step).isdisjoint(_NO_EFFECT) and _xt(step) != "comment"]


def _xt(step: Mapping[str, Any]) -> str:
    """The extension of iptables that a step stands for. Before 1.0.6, nft does not name it."""
    extension = step.get("xt", {})
    return str(extension.get("name", "")) if isinstance(extension, dict) else _UNNAMED


def _stops(step: Mapping[str, Any]) -> bool:
    return "drop" in step or "reject" in step or _xt(step) == "REJECT"


def _may_accept(steps: Sequence[Mapping[str, Any]], listing_of: Listing) -> bool:
    """Whether the rule may let a pod's new connection through."""
    if not steps or any(_excludes_pods(step.get("match", {})) for step in steps):
        return False
    jump = steps[-1].get("jump") or steps[-1].get("goto")
    if not jump:
        return not {"accept", "vmap", "queue"}.isdisjoint(steps[-1])
    if jump["target"] == "DOCKER-USER":
        return any(_may_accept(each, listing_of) for each in _rules(jump["target"], listing_of))
    # Kubernetes' chains accept only replies and what a Service masquerades, and Docker's only its own containers.
    return not jump["target"].startswith(("KUBE-", "DOCKER"))


def _excludes_pods(match: Mapping[str, Any]) -> bool:
    left, right = match.get("left"), json.dumps(match.get("right"))
    if match.get("op") == "!=":
        return False
    if left in ({"meta": {"key": "iifname"}}, {"meta": {"key": "oifname"}}):
        return bool(_DOCKER_BRIDGE.fullmatch(right))
    return left == {"ct": {"key": "state"}} and "new" not in right

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a host's firewall does with forwarded packets, which is all traffic of pods that leaves the node."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from typing import Any, Iterable, Mapping, Tuple

from ..._core.programs import output_of
from .tree import Tree

_NO_EFFECT = ("counter", "log", "comment")


@dataclass(frozen=True)
class ForwardChain:
    name: str
    """With its family and table, as nft takes it."""
    closed_by: str = ""
    """`policy` or `rule`, if that stops every new connection."""
    has_own_rules: bool = False
    """Whether it may accept some, by other rules than those of Kubernetes itself."""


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
        forward_chain(listed("chain", each["family"], each["table"], each["name"]))
        for each in chains
        if each["family"] in ("ip", "inet")
    )


def forward_chain(listing: list[dict[str, Any]]) -> ForwardChain:
    chain = next(each["chain"] for each in listing if "chain" in each)
    name = f"{chain['family']} {chain['table']} {chain['name']}"
    for rule in (each["rule"]["expr"] for each in listing if "rule" in each):
        steps = [step for step in rule if set(step).isdisjoint(_NO_EFFECT) and _xt(step) != "comment"]
        if len(steps) == 1 and _stops(steps[0]):
            return ForwardChain(name, "rule")
        if any(map(_may_accept, steps)) and not _is_for_replies(steps):
            return ForwardChain(name, has_own_rules=True)
    return ForwardChain(name, "policy" if chain.get("policy") == "drop" else "")


def _xt(step: Mapping[str, Any]) -> str:
    """The extension of iptables that a step stands for. An old nft does not name it."""
    extension = step.get("xt", {})
    return str(extension.get("name", "")) if isinstance(extension, dict) else "?"


def _stops(step: Mapping[str, Any]) -> bool:
    return "drop" in step or "reject" in step or _xt(step) == "REJECT"


def _may_accept(step: Mapping[str, Any]) -> bool:
    """Kubernetes' own chains accept only replies, and what a Service masquerades."""
    jump = step.get("jump") or step.get("goto")
    return (
        not jump["target"].startswith("KUBE-") if jump else not {"accept", "return", "vmap", "queue"}.isdisjoint(step)
    )


def _is_for_replies(steps: Iterable[Mapping[str, Any]]) -> bool:
    matches = (step.get("match", {}) for step in steps)
    states = (each for each in matches if each.get("left") == {"ct": {"key": "state"}} and each["op"] != "!=")
    return any("new" not in json.dumps(each["right"]) for each in states)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Looks at the hosts whose facts scale.yml reads: in the fact cache first, and on the host only if in doubt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ....module_utils._core.findings import skipped
from ....module_utils._kube.nodes import Node
from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.dynamic_groups import NODE_GROUPS
from ..._engine.inputs import MissingError, provides
from ..._engine.remote import Unreachable
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.fact_needs import GUARD, fact_needs
from ..._plan.kubespray.facts import HOSTNAME, access_address, cached_address, own_address
from ..._plan.kubespray.features import AddressFact
from ..run import Run
from .gatherer import Gatherer
from .hosts import Contact

MOST_ASKED = 25
"""How many hosts in doubt are contacted, unless their facts are being gathered: an empty cache puts all in doubt."""

# With one of these in the inventory, kubespray does not read the fact.
_STAND_INS = {AddressFact.FALLBACK.value: ("access_ip", "ip")}


@dataclass(frozen=True)
class Peer:
    """A host that scale.yml reads facts of, or runs on, and what is amiss with it."""

    name: str
    missing: tuple[str, ...] = ()
    """The facts that are neither cached nor gathered in time."""
    reason: str = ""
    """What the first of them is needed for."""
    cached: str = ""
    """The address that scale.yml will take from the cache, if it takes one."""
    live: str = ""
    unreachable: Unreachable | None = None
    in_play: bool = False
    is_new: bool = False
    is_first_control_plane: bool = False


@dataclass(frozen=True)
class Peers:
    peers: tuple[Peer, ...] = ()
    unasked: tuple[str, ...] = ()
    """Hosts in doubt that were not contacted, as there were too many."""
    gathered: Mapping[str, Mapping[str, object]] = field(default_factory=dict)


@provides
def peers(run: Run, kubespray: Kubespray, new: Mapping[str, Contact], nodes: Sequence[Node] | None) -> Peers:
    kind = kubespray.features.address_fact
    if not (kind and new):
        raise MissingError(skipped("not_needed", "this kubespray keeps no facts" if new else "no host is new"))
    return _PeerReader(run, kubespray, kind, new, nodes or ()).peers()


class _PeerReader:
    """In the playbook `scale`, whatever a host can tell counts as known, since it is handed to kubespray.

    So it does with scaleguard_as_new: nobody fills the fact cache until a host is really added.
    """

    def __init__(
        self, run: Run, kubespray: Kubespray, kind: AddressFact, new: Mapping[str, Contact], nodes: Sequence[Node]
    ) -> None:
        self._run, self._kubespray, self._kind, self._new_hosts = run, kubespray, kind, new
        self._gathers = run.stage == "scale" or run.settings().as_new
        self._gatherer = Gatherer(run, kubespray)
        self._in_play = frozenset(run.inventory.play_hosts)
        self._nodes = {node.name: node for node in nodes}
        self._control_planes = run.inventory.group("kube_control_plane")
        self._gathered: dict[str, Mapping[str, object]] = {}

    def peers(self) -> Peers:
        new = self._new_hosts
        self._run.inventory.fact_cache.read_ahead(self._needs)
        played = (host for group in (*NODE_GROUPS, "etcd") for host in self._run.inventory.group(group))
        others = {host: None for host in (*self._needs, *filter(self._in_play.__contains__, played)) if host not in new}
        # The control planes have been asked already. Of the rest, Ready nodes are the least likely to be dead.
        known = self._control_planes if self._gathers else self._run.cluster.hosts
        doubtful = sorted((host for host in others if host not in known and self._in_doubt(host)), key=self._is_ready)
        asked = [host for host in known if host in others or (self._gathers and host not in self._in_play)]
        rest = iter(doubtful)
        enough = len(asked) + (len(doubtful) if self._gathers else MOST_ASKED)
        # A host's variables cost far more than its cached facts, so they too are read only until there are enough.
        while len(asked) < enough and (host := next(rest, None)):
            if host in self._in_play or self._disagrees(host) or self._missing(host):
                asked.append(host)
        calls = {host: self._run.cluster.facts_of(host) for host in asked}
        peers = [self._other(host, call.answer()) for host, call in calls.items()]
        unasked = tuple(rest)
        if any(peer.missing and not peer.unreachable for peer in peers):
            peers += [self._lacking(host, self._uncached(host)) for host in unasked]
        peers += [self._new(host, contact) for host, contact in new.items()]
        return Peers(tuple(peers), unasked, {host: facts for host, facts in self._gathered.items() if facts})

    @cached_property
    def _needs(self) -> dict[str, dict[str, str]]:
        """For each host that scale.yml will not run on, the facts that it reads, and what for."""
        variables = map(self._run.planner.variables, self._new_hosts)
        wanted = dict.fromkeys(need for each in variables for need in fact_needs(self._kubespray, self._kind, each))
        lost = {host for host, contact in self._new_hosts.items() if self._will_be_dropped(contact)}
        needs: dict[str, dict[str, str]] = {}
        for need in wanted:
            for host in need.hosts(self._run.inventory.declared_group):
                if host not in self._in_play or (host in lost and need.reason != GUARD):
                    needs.setdefault(host, {}).setdefault(need.fact, need.reason)
        return needs

    def _will_be_dropped(self, host: Contact) -> bool:
        silent = isinstance(host.answer, Unreachable) and not host.awaits_python
        return self._gathers and silent and self._run.settings().on_failure == "drop_hosts"

    def _in_doubt(self, host: str) -> bool:
        if host in self._in_play:
            return not self._is_ready(host)
        return bool(self._uncached(host)) or self._disagrees(host)

    def _other(self, host: str, answer: HostFacts | Unreachable) -> Peer:
        if host in self._in_play:
            # Kubespray installs a missing Python on the hosts that it runs on.
            unreachable = answer if isinstance(answer, Unreachable) and answer.cause != "no_python" else None
            return Peer(host, unreachable=unreachable, in_play=True)
        known = self._keep(host, self._gatherer.facts(host, answer))
        by_itself = [self._kind.value] if isinstance(answer, HostFacts) and self._kind is AddressFact.DEFAULT else []
        peer = self._lacking(host, [fact for fact in self._missing(host) if fact not in (*known, *by_itself)])
        if isinstance(answer, Unreachable):
            peer = replace(peer, unreachable=answer)
        if not self._reads_address(host) or (self._gathers and self._kind.value in known):
            return peer
        variables, node = self._gatherer.variables(host), self._node(host)
        cached = cached_address(self._kind, variables, self._cached(host), in_play=False)
        if isinstance(answer, HostFacts):
            return replace(peer, cached=cached, live=access_address(variables, answer.facts))
        return replace(peer, cached=cached, live=node.addresses[0]) if node and self._disagrees(host) else peer

    def _new(self, name: str, host: Contact) -> Peer:
        variables = self._run.planner.variables(name)
        if self._will_be_dropped(host) and isinstance(host.answer, Unreachable):
            # Its inventory name is the host name that kubespray would have given it.
            known = self._keep(name, {HOSTNAME: name} | self._gatherer.facts(name, host.answer))
            peer = self._lacking(name, [fact for fact in self._missing(name) if fact not in known])
            return replace(peer, unreachable=host.answer)
        if isinstance(host.answer, Unreachable) or self._keep(name, self._gatherer.facts(name, host.answer)):
            return Peer(name)
        cached = cached_address(self._kind, variables, self._cached(name), in_play=True)
        return Peer(name, cached=cached, live=own_address(variables, host.answer.facts), is_new=True)

    def _keep(self, host: str, facts: Mapping[str, object]) -> Mapping[str, object]:
        """Those of `facts` that kubespray will be given."""
        return self._gathered.setdefault(host, facts) if self._gathers else {}

    def _lacking(self, host: str, missing: Sequence[str]) -> Peer:
        reason = self._needs[host][missing[0]] if missing else ""
        return Peer(host, tuple(missing), reason, is_first_control_plane=(host,) == self._control_planes[:1])

    def _uncached(self, host: str) -> list[str]:
        cached = self._cached(host)
        return [fact for fact in self._needs.get(host, ()) if fact not in cached]

    def _missing(self, host: str) -> list[str]:
        """The facts that the inventory does not stand in for either."""
        return [
            fact
            for fact in self._uncached(host)
            if not any(name in self._run.planner.variables(host) for name in (fact, *_STAND_INS.get(fact, ())))
        ]

    def _reads_address(self, host: str) -> bool:
        return any(fact != HOSTNAME and reason != GUARD for fact, reason in self._needs.get(host, {}).items())

    def _disagrees(self, host: str) -> bool:
        """Whether the host's Node has an address that the cache does not know it by."""
        cached, node = self._cached(host), self._node(host)
        if not (node and node.addresses and self._reads_address(host)):
            return False
        known = {(cached.get(f"ansible_default_ipv{family}") or {}).get("address") for family in (4, 6)}
        known.update(cached.get("ansible_all_ipv4_addresses", ()), cached.get("ansible_all_ipv6_addresses", ()))
        known = {cached["main_ip"]} if "main_ip" in cached else known - {None}
        return bool(known) and known.isdisjoint(node.addresses)

    def _is_ready(self, host: str) -> bool:
        node = self._node(host)
        return bool(node and node.ready)

    def _node(self, host: str) -> Node | None:
        """Found without the host's variables. One that is named otherwise only makes the host a doubtful one."""
        return self._nodes.get(host.lower()) or self._nodes.get(str(self._cached(host).get(HOSTNAME, "")).lower())

    def _cached(self, host: str) -> Mapping[str, Any]:
        return self._run.inventory.fact_cache.addresses(host)

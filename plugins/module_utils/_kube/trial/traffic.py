# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Has pods on new nodes and on old ones call each other.

A pod's address is known only once it runs. So first a pod listens on each node, and then another on each node calls.
Each also calls the one beside it, which tells a policy that stops all test pods from a broken node.
"""

from __future__ import annotations

import struct
import time
from contextlib import suppress
from dataclasses import replace
from ipaddress import IPv6Address, ip_address
from typing import Iterator, Sequence

from ..._core.concurrency import side_by_side
from ..api import ApiError, Failure
from . import scripts
from .choice import Group
from .manifests import RESULTS
from .model import Call, Kind, Traffic
from .objects import Objects, Order, Seen

CALLING = 2 * scripts.PATIENCE + 30
"""Seconds for a calling pod to start, to repeat its calls, and to search for the largest packet."""
_FOR_A_PEER = 40
"""How long a running pod waits for one on an old node, which may have to pull the image."""
_FOR_THE_REST = 5
"""How long it waits for more of them. New nodes that are later are called later."""


class GroupTrial:
    def __init__(self, objects: Objects, number: int, group: Group, *, with_dns: bool) -> None:
        self._objects, self._group, self._with_dns = objects, group, with_dns
        self._listeners = {node: f"listen-{number}-{index}" for index, node in enumerate(group.images)}
        self._number, self._waiting = number, list(group.members)
        self._callers: dict[str, list[Call]] = {}
        """By role: the calls that the pod was given."""
        self._services: dict[str, Sequence[str]] = {}
        """Their addresses, by the node of the back end."""
        self._member_since = self._peer_since = 0.0
        self._end = 0.0
        self.no_service: Failure | None = None

    def listeners(self) -> dict[str, Order]:
        return {role: (node, self._group.images[node], [scripts.LISTEN]) for node, role in self._listeners.items()}

    def create_services(self) -> None:
        try:
            self._services = {peer: self._objects.create_service(self._listeners[peer]) for peer in self._group.peers}
        except ApiError as error:
            self.no_service = error.failure

    @property
    def is_waiting(self) -> bool:
        """Whether a new node's pod may still start to listen."""
        return bool(self._waiting)

    @property
    def is_calling(self) -> bool:
        pods = (self._objects.pods[role] for role in self._callers if role in self._objects.pods)
        return time.monotonic() < self._end and not all(each.has_ended for each in pods)

    def advance(self, *, last: bool) -> None:
        """Start the calls of the new nodes that listen. With `last`, no further pod is waited for."""
        now, peers = time.monotonic(), self._group.peers
        self._waiting = [node for node in self._waiting if self._listens(node) or self._may_listen(node)]
        members, listening = list(filter(self._listens, self._waiting)), list(filter(self._listens, peers))
        self._member_since = (self._member_since or now) if members else 0
        has_pair = bool(members and listening) and len({*members, *listening}) > 1
        self._peer_since = (self._peer_since or now) if has_pair else 0
        pending = [node for node in (*self._waiting, *peers) if self._may_listen(node)]
        if has_pair and (last or not pending or now > self._peer_since + _FOR_THE_REST):
            self._call(members, listening)
            self._waiting = [node for node in self._waiting if node not in members]
            self._member_since = self._peer_since = 0
        elif members and not has_pair and (not set(pending) & set(peers) or now > self._member_since + _FOR_A_PEER):
            self._waiting = []
        if last:
            self._waiting = []

    def traffic(self, timeout: float) -> Traffic:
        pods, idle = self._objects.pods, {}
        for node, role in self._listeners.items():
            if not self._listens(node):
                idle[node] = self._why_idle(role)
        calls: list[Call] = []
        for role, given in self._callers.items():
            if role in pods and pods[role].pod.phase == "Succeeded" and pods[role].results:
                calls += _results(pods[role].results, given)
            else:
                idle.setdefault(given[0].source, self._why_idle(role))
        calls = [each for each in calls if each.source not in idle and each.target not in idle]
        addresses = {node: tuple(pods[role].addresses) for node, role in self._listeners.items() if role in pods}
        silent = sorted({each.target for each in calls if each.kind is Kind.POD and not each.connected})
        heard = dict(zip(silent, side_by_side(self._heard, silent, timeout=timeout, late=lambda _node: None)))
        return Traffic(
            tuple(calls),
            addresses,
            {node: sources for node, sources in heard.items() if sources is not None},
            {node: tuple(each for each in self._group.peers if each != node) for node in self._group.members},
            idle,
            self.no_service,
            sum(role in pods for role in (*self._listeners.values(), *self._callers)),
        )

    def _listens(self, node: str) -> bool:
        seen = self._objects.pods.get(self._listeners[node])
        return seen is not None and seen.is_running

    def _may_listen(self, node: str) -> bool:
        """A new node gets all the time to pull an image that the user has named."""
        seen = self._objects.pods.get(self._listeners[node])
        is_patient = node in self._group.members and not self._group.images[node].is_chosen
        return not (seen is None or seen.is_running or seen.has_ended or (seen.lacks_image and not is_patient))

    def _call(self, members: list[str], peers: list[str]) -> None:
        orders: dict[str, Order] = {}
        for node in dict.fromkeys((*members, *peers)):
            targets = dict.fromkeys((*members, *peers) if node in peers else (node, *peers))
            calls = dict(self._calls(node, list(targets), peers))
            role = f"call-{self._number}-{len(self._callers)}"
            self._callers[role] = list(calls.values())
            orders[role] = node, self._group.images[node], [scripts.CALL, RESULTS, *calls]
        self._objects.create_pods(orders)
        self._end = time.monotonic() + CALLING

    def _calls(self, node: str, targets: list[str], peers: list[str]) -> Iterator[tuple[str, Call]]:
        """Each with the script's argument for it."""
        for target in targets:
            for address in self._objects.pods[self._listeners[target]].addresses:
                yield address, Call(node, Kind.POD, target, ip_address(address).version)
        for peer in peers:
            for address in self._services.get(peer, ()):
                yield address, Call(node, Kind.SERVICE, peer, ip_address(address).version)
        for kind in (Kind.API, Kind.DNS) if self._with_dns else (Kind.API,):
            yield kind.value, Call(node, kind)

    def _heard(self, node: str) -> tuple[str, ...] | None:
        try:
            sources = set(_addresses_in(self._objects.log_of(self._listeners[node])))
        except ApiError:
            return None
        callers = (self._objects.pods[role] for role in self._callers if role in self._objects.pods)
        return tuple(sorted({each.pod.node for each in callers if not sources.isdisjoint(each.addresses)}))

    def _why_idle(self, role: str) -> Failure:
        if role in self._objects.refused:
            return Failure("pod_refused", self._objects.refused[role].message)
        return self._objects.lost or _standstill(self._objects.pods[role])


def _standstill(seen: Seen) -> Failure:
    pod = seen.pod
    if pod.exit_code == scripts.NO_TOOL or pod.reason in ("StartError", "CreateContainerError"):
        return Failure("unfit_image", "its image has no BusyBox")
    state = ": ".join(filter(None, (pod.reason or pod.phase, pod.message)))
    return Failure("image_pull" if seen.lacks_image else "no_test_pod", f"it is {state}")


def _results(text: str, given: Sequence[Call]) -> Iterator[Call]:
    for line in text.splitlines():
        with suppress(ValueError, IndexError):  # as is `untried`
            number, mtu, result = line.split()
            largest = None if result in ("yes", "no") else int(result)
            yield replace(given[int(number)], connected=result != "no", mtu=int(mtu), largest=largest)


def _addresses_in(log: str) -> Iterator[str]:
    """The kernel writes an address as 32-bit words in hexadecimal, each in the machine's order of bytes."""
    for line in log.splitlines():
        with suppress(ValueError, struct.error):
            raw = bytes.fromhex(line.partition(":")[0])
            words = struct.unpack(f">{len(raw) // 4}I", raw)
            for order in "<>":
                address = ip_address(struct.pack(f"{order}{len(words)}I", *words))
                yield str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)

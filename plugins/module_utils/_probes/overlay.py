# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Two hosts send each other packets as the pod network's tunnel would, and each says which arrived.

A raw socket sees a packet after the host's firewall, and also where the kernel's tunnel holds the port. The packets
start with a zero, for which every tunnel drops them.
"""

from __future__ import annotations

import select
import socket
import struct
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Dict, Tuple

SIZES = (100, 1280, 1350, 1400, 1420, 1440, 1460, 1480, 1500, 4000, 8000)
"""Those that are tried below the full size."""
_TICK = 0.1
_IP_IN_IP = 4
_IP_MTU_DISCOVER, _IP_PMTUDISC_DONT = 10, 0
_FIELDS = struct.Struct("!H?")
"""The packet's size, and whether its sender has had one of the full size."""


@dataclass(frozen=True)
class ExchangeQuestion:
    mark: str
    address: str
    port: int
    """0 for IP in IP."""
    sizes: Dict[str, int]
    """The full size, by the address of each other host."""
    seconds: float
    is_answered: bool = True
    """Whether the other side can hear this one."""


@dataclass(frozen=True)
class Exchange:
    started: float = 0.0
    ended: float = 0.0
    largest: Dict[str, int] = field(default_factory=dict)
    """By address, of the hosts from which any packet came."""
    is_root: bool = True


def exchange(question: ExchangeQuestion) -> Exchange:
    mark = bytes(8) + question.mark.encode()
    with ExitStack() as stack:
        try:
            sender, receivers = _sockets(question, stack)
        except PermissionError:
            return Exchange(is_root=False)
        started, end = time.time(), time.monotonic() + question.seconds
        largest: dict[str, int] = {}
        pending = set(question.sizes)
        while pending and time.monotonic() < end:
            asked, next_tick = set(pending), time.monotonic() + _TICK
            while ready := select.select(list(receivers), [], [], max(next_tick - time.monotonic(), 0))[0]:
                for each in ready:
                    peer, (size, was_heard) = receivers[each], _receive(each, mark)
                    largest[peer] = max(size, largest.get(peer, 0))
                    asked |= {peer} if size else set()
                    if largest[peer] == question.sizes[peer] and (was_heard or not question.is_answered):
                        pending.discard(peer)
                if time.monotonic() > next_tick:
                    break
            for peer in asked:
                _send(sender, question, peer, mark, has_heard=largest.get(peer) == question.sizes[peer])
    return Exchange(started, time.time(), {peer: size for peer, size in largest.items() if size})


def _sockets(question: ExchangeQuestion, stack: ExitStack) -> Tuple[socket.socket, Dict[socket.socket, str]]:
    family = socket.AF_INET if ip_address(question.address).version == 4 else socket.AF_INET6
    protocol = socket.IPPROTO_UDP if question.port else _IP_IN_IP

    def bound(kind: int) -> socket.socket:
        made = stack.enter_context(socket.socket(family, kind, protocol))
        made.bind((question.address, 0))
        made.setblocking(False)
        return made

    sender, receivers = bound(socket.SOCK_DGRAM if question.port else socket.SOCK_RAW), {}
    if family == socket.AF_INET:  # as a tunnel does, it lets routers split a packet
        sender.setsockopt(socket.IPPROTO_IP, _IP_MTU_DISCOVER, _IP_PMTUDISC_DONT)
    for peer in question.sizes:
        receiver = bound(socket.SOCK_RAW)
        with suppress(OSError):  # there is no route, and so nothing will be heard
            receiver.connect((peer, 0))  # or the traffic of all other nodes would fill its buffer
            receivers[receiver] = peer
    return sender, receivers


def _send(sender: socket.socket, question: ExchangeQuestion, peer: str, mark: bytes, *, has_heard: bool) -> None:
    headers = (20 if sender.family == socket.AF_INET else 40) + (8 if question.port else 0)
    for size in (*(each for each in SIZES if each < question.sizes[peer]), question.sizes[peer]):
        with suppress(OSError):  # the host's own firewall has dropped it
            sender.sendto((mark + _FIELDS.pack(size, has_heard)).ljust(size - headers, b"\0"), (peer, question.port))


def _receive(receiver: socket.socket, mark: bytes) -> Tuple[int, bool]:
    with suppress(OSError, struct.error):
        size, has_heard = _FIELDS.unpack_from(receiver.recv(256).partition(mark)[2])
        return size, has_heard
    return 0, False

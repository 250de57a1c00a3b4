# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host resolves a name of its own, and whether an address answers its ping."""

from __future__ import annotations

import os
import socket
import struct
import time
from contextlib import suppress
from enum import Enum
from typing import TYPE_CHECKING

from ..._core.concurrency import side_by_side

if TYPE_CHECKING:
    from .tree import Tree

# By family: the protocol, and the types of an echo request and its reply.
_ICMP = {socket.AF_INET: (socket.IPPROTO_ICMP, 8, 0), socket.AF_INET6: (socket.IPPROTO_ICMPV6, 128, 129)}


class Lookup(Enum):
    HOSTS_FILE = "hosts_file"
    ELSEWHERE = "elsewhere"
    """By DNS, or by a module of the C library that a static Go program does not have."""
    NOT_FOUND = "not_found"


def look_up(tree: Tree, name: str, timeout: float) -> Lookup:
    rows = (line.partition("#")[0].lower().split() for line in tree.text("/etc/hosts").splitlines())
    if any(name in (each.rstrip(".") for each in row[1:]) for row in rows):
        return Lookup.HOSTS_FILE
    return side_by_side(_resolve, [name], timeout=timeout / 2, late=lambda _name: Lookup.NOT_FOUND)[0]


def _resolve(name: str) -> Lookup:
    try:
        socket.getaddrinfo(name, None)
    except socket.gaierror:
        return Lookup.NOT_FOUND
    return Lookup.ELSEWHERE


def answers_ping(target: str, timeout: float) -> bool:
    """Without the program, which kubespray may have yet to install. Raises PermissionError for any user but root."""
    try:
        family, *_rest, address = socket.getaddrinfo(target, None)[0]
    except (socket.gaierror, UnicodeError):
        return False
    protocol, request, reply = _ICMP[family]
    # The identifier, the sequence number, and some data.
    body, deadline = os.urandom(12), time.monotonic() + timeout / 2
    total = (request << 8) + sum(struct.unpack("!6H", body))
    packet = struct.pack("!BBH", request, 0, -total % 0xFFFF) + body
    with socket.socket(family, socket.SOCK_RAW, protocol) as sock, suppress(OSError):
        sock.sendto(packet, address)
        while (left := deadline - time.monotonic()) > 0:
            sock.settimeout(left)
            seen = sock.recv(2048)[-len(packet) :]
            if seen[0] == reply and seen[4:] == body:
                return True
    return False

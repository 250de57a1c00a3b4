# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which programs listen on some TCP ports, read from /proc so that nothing is bound or contacted."""

from __future__ import annotations

import ipaddress
import os
import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Collection, Tuple

if TYPE_CHECKING:
    from .tree import Tree

_LISTEN = "0A"

EVERY_ADDRESS = {"", "0.0.0.0", "::"}  # noqa: S104 - compared, never bound


@dataclass(frozen=True)
class Listener:
    address: str
    port: int
    program: str = ""
    """Empty where the process cannot be seen."""
    in_pod: bool = False
    unit: str = ""
    """The systemd service that runs it, if one does."""


def read_listeners(tree: Tree, ports: Collection[int]) -> Tuple[Listener, ...]:
    sockets = {}
    for table in ("tcp", "tcp6"):
        for row in map(str.split, tree.text(f"/proc/net/{table}").splitlines()[1:]):
            address, port = row[1].split(":")
            if row[3] == _LISTEN and int(port, 16) in ports:
                sockets[f"socket:[{row[9]}]"] = _address(address), int(port, 16)
    owners = _owners(tree, sockets) if sockets else {}

    def listener(name: str) -> Listener:
        if name not in owners:
            return Listener(*sockets[name])
        groups = tree.text(f"/proc/{owners[name]}/cgroup")
        unit = re.search(r"/([^/\n]+\.service)$", groups, re.MULTILINE)
        return Listener(*sockets[name], tree.program(owners[name]), "kubepods" in groups, unit[1] if unit else "")

    return tuple(dict.fromkeys(map(listener, sockets)))


def _address(text: str) -> str:
    """The kernel prints each 32-bit word in the machine's byte order."""
    words = [int(text[start : start + 8], 16) for start in range(0, len(text), 8)]
    address = ipaddress.ip_address(struct.pack(f"={len(words)}I", *words))
    return str(getattr(address, "ipv4_mapped", None) or address)


def _owners(tree: Tree, sockets: Collection[str]) -> dict[str, str]:
    owners: dict[str, str] = {}
    for pid in tree.pids():
        with suppress(OSError):  # processes and their files come and go
            for descriptor in tree.path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    if (target := os.readlink(descriptor)) in sockets:
                        owners.setdefault(target, pid)
        if len(owners) == len(sockets):
            break
    return owners

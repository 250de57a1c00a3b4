# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Tries the kubelet port of new hosts, from a control-plane host."""

from __future__ import annotations

import errno
import socket
from enum import Enum
from typing import Dict, Sequence

from ..._core.concurrency import side_by_side

KUBELET_PORT = 10250

# IP_RECVERR and IPV6_RECVERR, which Python names only from 3.14.
_KEEP_ERRORS = {socket.AF_INET: (socket.IPPROTO_IP, 11), socket.AF_INET6: (socket.IPPROTO_IPV6, 25)}
_AT_ONCE = 256


class PortResult(Enum):
    OPEN = "open"
    CLOSED = "closed"
    """The host itself answered that nothing listens."""
    REJECTED = "rejected"
    DROPPED = "dropped"
    NO_ROUTE = "no_route"
    NO_NAME = "no_name"
    NOT_TRIED = "not_tried"


def probe_ports(targets: Sequence[str], timeout: float, port: int = KUBELET_PORT) -> Dict[str, PortResult]:
    port_probes = side_by_side(
        lambda target: _probe_port(target, port, timeout),
        targets,
        timeout=timeout + 0.5,
        late=lambda _target: PortResult.NOT_TRIED,
        workers=_AT_ONCE,
    )
    return dict(zip(targets, port_probes))


def _probe_port(target: str, port: int, timeout: float) -> PortResult:
    try:
        family, kind, _protocol, _name, address = socket.getaddrinfo(target, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError):
        return PortResult.NO_NAME
    with socket.socket(family, kind) as sock:
        sock.setsockopt(*_KEEP_ERRORS[family], 1)
        sock.settimeout(timeout)
        try:
            sock.connect(address)
        except socket.timeout:
            return PortResult.DROPPED
        except ConnectionRefusedError:
            return PortResult.REJECTED if _got_icmp(sock) else PortResult.CLOSED
        except OSError as error:
            return PortResult.NO_ROUTE if error.errno == errno.ENETUNREACH else PortResult.REJECTED
    return PortResult.OPEN


def _got_icmp(sock: socket.socket) -> bool:
    """A closed port answers with a reset, a firewall's reject with ICMP; `connect` reports both as refused."""
    sock.settimeout(0)
    try:
        sock.recvmsg(1, 512, socket.MSG_ERRQUEUE)
    except OSError:
        return False
    return True

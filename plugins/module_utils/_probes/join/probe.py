# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Walks the join's way to the API from a new host: TLS, the anonymous cluster-info, and the token's login."""

from __future__ import annotations

import errno
import socket
import ssl
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Optional, Tuple

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..._core.tls import go_context
from ..._kube.tokens import CLUSTER_INFO, Token
from .model import Endpoint

# OpenSSL's verification results.
_CERTIFICATE_CAUSES = {9: "not_yet_valid", 10: "certificate_expired", 62: "wrong_name", 64: "wrong_name"}
# It makes a request fill a packet of any usual MTU.
_PADDING = {"X-Padding": "0" * 9216}
_SMALLER_MTUS = (9000, 8950, 4000, 1500, 1492, 1460, 1450, 1420, 1400, 1380, 1350, 1280, 576)
_RETRY_SECONDS = 1.5


@dataclass(frozen=True)
class ApiProbe:
    endpoint: Endpoint
    check_name: bool = True
    """False behind the local proxy, whose clients expect its name and not the control plane's."""
    discover: bool = False
    token: Optional[Token] = None


@dataclass(frozen=True)
class JoinQuestion:
    ca: str = ""
    api_probes: Tuple[ApiProbe, ...] = ()


@dataclass(frozen=True)
class ApiResult:
    cause: str = ""
    """Empty where the connection was made, and each request answered."""
    detail: str = ""
    discovery_status: Optional[int] = None
    login_status: Optional[int] = None
    stalls: bool = False
    """Whether the connection was accepted, and then nothing more came."""


def probe_join(question: JoinQuestion, timeout: float) -> Tuple[ApiResult, ...]:
    late = ApiResult("timeout", f"no answer within {spoken(timeout)}")
    return tuple(
        side_by_side(
            lambda api_probe: _probe_with_mtu(api_probe, question.ca, timeout),
            question.api_probes,
            timeout=timeout + _RETRY_SECONDS + 1,  # so that the socket's own timeout, which says more, comes first
            late=lambda _probe: late,
        )
    )


def _probe_with_mtu(api_probe: ApiProbe, ca: str, timeout: float) -> ApiResult:
    """Where a connection stalls, and one with smaller packets does not, the path drops large ones in silence."""
    result = _probe(api_probe, ca, timeout)
    if not result.stalls:
        return result
    retries = side_by_side(
        lambda mtu: _probe(api_probe, ca, _RETRY_SECONDS, mtu),
        (0, *_SMALLER_MTUS),
        timeout=_RETRY_SECONDS,
        late=lambda _mtu: result,
    )
    if not retries[0].cause:
        return retries[0]
    fitting = [mtu for mtu, retry in zip(_SMALLER_MTUS, retries[1:]) if not retry.cause]
    return ApiResult("path_mtu", f"large packets are lost, and those of {fitting[0]} bytes pass") if fitting else result


def _connect(endpoint: Endpoint, timeout: float, mtu: int) -> socket.socket:
    place = endpoint.address or endpoint.host, endpoint.port
    if not mtu:
        return socket.create_connection(place, timeout)
    family, kind, _protocol, _name, address = socket.getaddrinfo(*place, type=socket.SOCK_STREAM)[0]
    sock = socket.socket(family, kind)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, mtu - (60 if family == socket.AF_INET6 else 40))
    sock.settimeout(timeout)
    try:
        sock.connect(address)
    except OSError:
        sock.close()
        raise
    return sock


def _probe(api_probe: ApiProbe, ca: str, timeout: float, mtu: int = 0) -> ApiResult:
    endpoint, connected = api_probe.endpoint, False
    # No system CA and no proxy: kubeadm trusts the cluster's CA alone, and kubespray runs it without a proxy.
    context = go_context()
    context.check_hostname = api_probe.check_name
    try:
        context.load_verify_locations(cadata=ca)
        with closing(HTTPConnection(endpoint.host, endpoint.port)) as connection:
            connection.auto_open = 0  # it would open again without TLS
            connection.sock = _connect(endpoint, timeout, mtu)
            connected = True
            connection.sock = context.wrap_socket(connection.sock, server_hostname=endpoint.host)
            return ApiResult(
                discovery_status=_status(connection, CLUSTER_INFO, None) if api_probe.discover else None,
                login_status=_status(connection, "/api", api_probe.token) if api_probe.token else None,
            )
    except (OSError, HTTPException, UnicodeError) as error:
        cause, detail = _explain(error, timeout, connected=connected)
        return ApiResult(cause, detail, stalls=connected and cause == "timeout")


def _status(connection: HTTPConnection, path: str, token: Token | None) -> int:
    login = {"Authorization": f"Bearer {token.reveal()}"} if token else {}
    connection.request("GET", path, headers={**login, **_PADDING})
    reply = connection.getresponse()
    reply.read(2**21)  # a ConfigMap holds 1 MiB at most
    return reply.status


def _explain(error: Exception, timeout: float, *, connected: bool) -> tuple[str, str]:
    if isinstance(error, ssl.SSLCertVerificationError):
        return _CERTIFICATE_CAUSES.get(error.verify_code, "wrong_ca"), error.verify_message
    if isinstance(error, (socket.gaierror, UnicodeError)):
        return "dns", "the name does not resolve"
    if isinstance(error, socket.timeout):
        what = "it accepts the connection, then sends nothing" if connected else "packets are dropped: no answer"
        return "timeout", f"{what} within {spoken(timeout)}"
    if isinstance(error, ConnectionRefusedError):
        return "refused", "connection refused"
    if isinstance(error, OSError) and error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EPERM, errno.EACCES):
        return "unreachable", str(error.strerror).lower()
    return "tls", f"the connection breaks off: {error}"

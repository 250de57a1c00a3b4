# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""One HTTP request on one connection, and whose fault it is when it fails.

`ansible.module_utils.urls` cannot serve here. It installs a process-wide opener for each request and takes the proxy
from the process's environment, so requests on different routes cannot run side by side; and it reloads the CA
store every time.
"""

from __future__ import annotations

import socket
import ssl
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum
from http.client import HTTPConnection, HTTPException, HTTPMessage, HTTPResponse, IncompleteRead, InvalidURL
from typing import Callable, Mapping
from urllib.parse import SplitResult

from .._core.durations import spoken
from .._core.redaction import masked_server
from .challenges import basic
from .failures import Cause, Failure, FetchError
from .proxies import Proxy

Reader = Callable[[HTTPResponse], bytes]

_NOT_TLS = ("WRONG_VERSION_NUMBER", "UNKNOWN_PROTOCOL", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")
_STATUS_CAUSES = {
    401: Cause.AUTH,
    403: Cause.AUTH,
    404: Cause.NOT_FOUND,
    407: Cause.PROXY,
    410: Cause.NOT_FOUND,
    429: Cause.RATE_LIMITED,
}


@dataclass(frozen=True)
class Reply:
    url: SplitResult = field(repr=False)
    status: int
    headers: HTTPMessage = field(repr=False)
    body: bytes = field(repr=False)
    proxy: str

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def server(self) -> str:
        """As it may be shown."""
        return masked_server(self.url.geturl())

    def error(self, cause: Cause, seen: str, *, certain: bool = True) -> FetchError:
        """The server answered, but not with what was needed."""
        return FetchError(Failure(cause, self.server, seen, proxy=self.proxy, certain=certain))

    def status_error(self, remark: str = "", *, certain: bool = True) -> FetchError:
        cause = _STATUS_CAUSES.get(self.status, Cause.SERVER_ERROR)
        server, seen = self.server, f"answered {self.status}{remark}"
        if self.proxy and self.status == 407:
            server, seen = self.proxy, "(the proxy) answered 407: it wants a login"
        elif self.proxy and self.url.scheme == "http" and self.status in (502, 503, 504):
            cause = Cause.PROXY
        return FetchError(Failure(cause, server, seen, self.status, self.proxy, certain=certain))

    def require_ok(self) -> Reply:
        if not self.ok:
            raise self.status_error()
        return self


class Stage(Enum):
    LOOK_UP = "look-up"
    CONNECTION = "connection"
    REQUEST = "request"
    BODY = "body"


class Exchange:
    """`timeout` bounds each step on the socket. The caller bounds the whole, and then asks for `timed_out`."""

    def __init__(self, url: SplitResult, proxy: Proxy | None, tls: ssl.SSLContext | None, timeout: float) -> None:
        self.stage = Stage.LOOK_UP
        self.address = (url.hostname or "", url.port or (443 if url.scheme == "https" else 80))
        self._url = url
        self._proxy = proxy
        self._tls = tls
        self._timeout = timeout

    def run(self, method: str, headers: Mapping[str, str], read: Reader, form: bytes | None = None) -> Reply:
        """`read` is given the body of a successful reply; that of any other is left unread."""
        try:
            with ExitStack() as stack:
                connection = HTTPConnection(*self.address)
                connection.sock = self._connect(stack)
                target, sent = self._url._replace(fragment=""), {"Host": self._url.netloc, **headers}
                if self._proxy and self._url.scheme == "http":
                    sent.update(self._proxy_login())
                else:
                    target = target._replace(scheme="", netloc="")
                connection.request(method, target.geturl(), form, headers={**sent, "Connection": "close"})
                response = stack.enter_context(connection.getresponse())
                self.stage = Stage.BODY
                body = read(response) if 200 <= response.status < 300 else b""
                return Reply(self._url, response.status, response.msg, body, str(self._proxy or ""))
        except (OSError, HTTPException, ValueError) as error:
            raise FetchError(self._explain(error)) from None

    def timed_out(self) -> Failure:
        if self.stage is Stage.LOOK_UP:
            return self._failure(Cause.DNS, f"was not resolved in {spoken(self._timeout)}")
        if self.stage is Stage.BODY:
            # Clients wait for as long as bytes keep coming.
            return self._failure(Cause.TIMEOUT, "began to answer, but sent too little to finish", certain=False)
        return self._failure(Cause.TIMEOUT, f"did not answer in {spoken(self._timeout)}")

    def _connect(self, stack: ExitStack) -> socket.socket:
        peer = (self._proxy.host, self._proxy.port) if self._proxy else self.address
        sock = stack.enter_context(self._dial(*peer))
        self.stage = Stage.REQUEST
        if self._proxy and self._url.scheme == "https":
            self._tunnel(sock)
            peer = self.address
        return stack.enter_context(self._tls.wrap_socket(sock, server_hostname=peer[0])) if self._tls else sock

    def _dial(self, host: str, port: int) -> socket.socket:
        """Real clients go on to the next address when one is silent, so each gets only a share of the time."""
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        self.stage = Stage.CONNECTION
        errors: list[OSError] = []
        for address in addresses:
            try:
                sock = socket.create_connection((address, port), self._timeout / min(len(addresses), 4))
            except OSError as error:  # noqa: PERF203
                errors.append(error)
            else:
                sock.settimeout(self._timeout)
                return sock
        # An address family that the host lacks says least about the server.
        raise min(errors, key=lambda error: not isinstance(error, (ConnectionError, socket.timeout)))

    def _tunnel(self, sock: socket.socket) -> None:
        authority = self._url.netloc if self._url.port else f"{self._url.netloc}:443"
        headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": authority, **self._proxy_login()}.items())
        sock.sendall(f"CONNECT {authority} HTTP/1.1\r\n{headers}\r\n".encode())
        with HTTPResponse(sock, method="CONNECT") as response:
            response.begin()
            reply = Reply(self._url, response.status, response.msg, b"", str(self._proxy))
        if reply.status == 407:
            raise reply.status_error()
        if not reply.ok:
            asked = authority.replace(self._url.netloc, reply.server)
            seen = f"(the proxy) answered {reply.status} when asked for {asked}"
            raise FetchError(Failure(Cause.PROXY, reply.proxy, seen, reply.status, reply.proxy))

    def _proxy_login(self) -> dict[str, str]:
        return {"Proxy-Authorization": basic(self._proxy.login)} if self._proxy and self._proxy.login else {}

    def _explain(self, error: Exception) -> Failure:
        """Only the system's words are passed on: those of http.client may quote a header or the server."""
        if isinstance(error, socket.timeout):
            return self.timed_out()
        if isinstance(error, socket.gaierror):
            return self._failure(Cause.DNS, "does not resolve")
        if isinstance(error, ssl.SSLCertVerificationError):
            return self._failure(
                Cause.TLS, f"has a certificate that is not accepted: {error.verify_message}".rstrip(".")
            )
        if isinstance(error, ssl.SSLError) and error.reason in _NOT_TLS:
            return self._failure(Cause.TLS, "does not speak TLS", plain_http=True)
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
            return self._failure(Cause.TLS, f"broke off TLS: {str(error.reason).lower().replace('_', ' ')}")
        if isinstance(error, ConnectionRefusedError):
            return self._failure(Cause.REFUSED, "refused the connection")
        if isinstance(error, OSError) and self.stage is Stage.CONNECTION:
            return self._failure(Cause.REFUSED, f"cannot be reached: {str(error.strerror).lower()}")
        if isinstance(error, (ValueError, InvalidURL)):
            return self._failure(Cause.INVALID, "cannot be asked: the URL or a header has a forbidden character")
        return self._failure(Cause.SERVER_ERROR, "did not send a whole HTTP reply")

    def _failure(self, cause: Cause, seen: str, *, certain: bool = True, plain_http: bool = False) -> Failure:
        server, proxy = masked_server(self._url.geturl()), str(self._proxy or "")
        if proxy and self.stage in (Stage.LOOK_UP, Stage.CONNECTION):
            cause, server, seen = Cause.PROXY, proxy, f"(the proxy) {seen}"
        return Failure(cause, server, seen, proxy=proxy, plain_http=plain_http, certain=certain)


def at_most(limit: int) -> Reader:
    def read(response: HTTPResponse) -> bytes:
        body = response.read(limit)
        if len(body) < limit and response.length:
            raise IncompleteRead(b"")
        return body

    return read

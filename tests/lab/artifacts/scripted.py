"""Loopback servers for the faults that a real one will not produce on demand."""

from __future__ import annotations

import select
import socket
import ssl
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.lab.loopback.mirror import Request


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """Bytes for the socket as they are, with a pause after each piece. With no pieces, the server stalls."""

    pieces: Iterable[bytes] = ()
    pause: float = 0
    hang_up: bool = False


@dataclass(frozen=True)
class Write(Request):
    body: bytes


Script = Callable[[Request], Answer | Raw]


class Scripted(ThreadingHTTPServer):
    """A context manager that answers each request as `script` says, and keeps them in `requests`."""

    request_queue_size = 256

    def __init__(self, script: Script, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.tls = script, tls
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self.requests: list[Request] = []
        self.closing = threading.Event()

    def __enter__(self) -> Scripted:
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def finish_request(self, request: socket.socket, client_address: object) -> None:  # type: ignore[override]
        # Probes hang up as soon as they have seen enough.
        with suppress(OSError), ExitStack() as stack:
            if self.tls:
                request = stack.enter_context(self.tls.wrap_socket(request, server_side=True))
            elif request.recv(1, socket.MSG_PEEK) == b"\x16":
                request.recv(65536)
                request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                return
            super().finish_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Scripted

    def do_GET(self) -> None:
        self._answer(Request(self.command, self.path, dict(self.headers)))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._answer(Write(self.command, self.path, dict(self.headers), body))

    do_HEAD = do_CONNECT = do_DELETE = do_GET  # noqa: N815

    def _answer(self, request: Request) -> None:
        self.server.requests.append(request)
        answer = self.server.script(request)
        if isinstance(answer, Raw):
            self._pour(answer)
            return
        self.send_response(answer.status)
        for name, value in {"Content-Length": str(len(answer.body)), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "CONNECT" and answer.status == 200:
            self._splice(int(self.path.rpartition(":")[2]))
        elif self.command != "HEAD":
            self.wfile.write(answer.body)

    def log_message(self, *_: object) -> None:
        """Keep quiet: the requests are in `Scripted.requests`."""

    def _pour(self, raw: Raw) -> None:
        for piece in raw.pieces:
            self.wfile.write(piece)
            if self.server.closing.wait(raw.pause):
                return
        if not raw.hang_up:
            self.server.closing.wait()

    def _splice(self, port: int) -> None:
        with socket.create_connection(("127.0.0.1", port)) as far:
            other = {self.connection: far, far: self.connection}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


def forward(request: Request) -> Answer:
    """The script of a forward proxy for which every name is the loopback address."""
    if request.method == "CONNECT":
        return Answer()
    url = urlsplit(request.path)
    connection = HTTPConnection("127.0.0.1", url.port)
    connection.request(request.method, url._replace(scheme="", netloc="").geturl(), headers=request.headers)
    with connection.getresponse() as response:
        return Answer(response.status, response.read(), dict(response.headers))


@contextmanager
def black_hole() -> Iterator[str]:
    """An address that drops every packet: Linux does so for a listener whose queue is full."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        yield f"127.0.0.1:{listener.getsockname()[1]}"

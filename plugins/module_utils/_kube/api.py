# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The one interface to the Kubernetes API. A transport has only to send a request."""

from __future__ import annotations

import json
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, ContextManager, Dict, Iterator, Mapping, Protocol
from urllib.parse import urlencode

from .._core.concurrency import side_by_side
from .._core.durations import spoken
from .._core.excerpts import quoted
from .._core.versions import find_version

Object = Dict[str, Any]
"""An API object as the server sent it. It is reduced to a dataclass before it leaves this layer."""

AWAY = ("unreachable", "timeout", "server_error", "rate_limited")
"""The causes that waiting may cure."""
IN_DOUBT = ("unreachable", "timeout", "server_error", "conflict")
"""The causes after which an object may have been created all the same. A repeated request conflicts with the first."""
MAX_REPLY = 64 * 2**20
"""For a reply, and for one event of a watch."""
PIECE = 2**16
LONGEST_WEBHOOK = 30
"""The most seconds for which the API server waits for an admission webhook."""
_PATIENCE = 3
"""How many times its timeout a request may take while bytes keep coming."""
_PAGE = 250
_PAUSES = (0.5, 1.0)
_TRANSIENT = (429, 500, 502, 503, 504)
_CAUSES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    409: "conflict",
    410: "expired",
    429: "rate_limited",
}


@dataclass(frozen=True)
class Failure:
    """An ApiError, as data."""

    cause: str
    message: str


class ApiError(Exception):
    def __init__(self, cause: str, message: str) -> None:
        super().__init__(cause, message)
        self.cause, self.message = cause, message

    def __str__(self) -> str:
        return self.message

    @property
    def failure(self) -> Failure:
        return Failure(self.cause, self.message)


class Reply(Protocol):
    status: int

    @property
    def headers(self) -> Any: ...

    def read(self, size: int, /) -> bytes: ...


class Api(ABC):
    """Every method raises ApiError, and may be called from several threads."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._clock: tuple[float, float] | None = None

    @abstractmethod
    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> ContextManager[Reply]:
        """One request. What goes wrong on the way, also while the reply is read, is an ApiError."""

    @abstractmethod
    def pieces(self, reply: Any) -> Iterator[bytes]:
        """The body of a reply from `send` as it arrives, at most PIECE bytes at a time."""

    def now(self) -> float:
        """The time by the API server's clock, which decides when a token or a lease has expired."""
        if self._clock is None:
            self.get("/version")
        if self._clock is None:
            raise ApiError("not_an_api", "the server's replies carry no Date header")
        theirs, ours = self._clock
        return theirs + time.monotonic() - ours

    def text(self, path: str, **query: object) -> str:
        return self._fetch("GET", _target(path, query)).decode(errors="replace")

    def get(self, path: str, **query: object) -> Object:
        return _decode(self._fetch("GET", _target(path, query)))

    def find(self, path: str) -> Object | None:
        """The object, or None if there is none."""
        try:
            return self.get(path)
        except ApiError as error:
            if error.cause == "not_found":
                return None
            raise

    def pages(self, path: str, **query: object) -> Iterator[Object]:
        """The list at `path`, page by page. Each page carries the list's resourceVersion."""
        query = {"limit": _PAGE, **query}
        while True:
            page = self.get(path, **query)
            yield page
            query["continue"] = page.get("metadata", {}).get("continue")
            if not query["continue"]:
                return

    def items_if_served(self, path: str) -> Iterator[Object]:
        """None of a custom resource that is not installed."""
        try:
            yield from self.items(path)
        except ApiError as error:
            if error.cause != "not_found":
                raise

    def items(self, path: str, **query: object) -> Iterator[Object]:
        for page in self.pages(path, **query):
            yield from page.get("items") or ()

    def create(self, path: str, body: Object) -> Object:
        return _decode(self._fetch("POST", path, json.dumps(body).encode()))

    def dry_run(self, path: str, body: Object) -> Object:
        """What the server would answer to `create`, with the HTTP status as `code`. A refusal is not retried."""
        target, seconds = _target(path, {"dryRun": "All"}), self.timeout + LONGEST_WEBHOOK
        with self.send("POST", target, json.dumps(body).encode(), _headers("POST"), seconds) as reply:
            data = reply.read(PIECE)
        with suppress(ApiError):
            return {**_decode(data), "code": reply.status}
        raise _refusal(reply.status, _reason(data))

    def patch(self, path: str, change: Object) -> Object:
        """A JSON merge patch. With a resourceVersion in it, a changed object raises with the cause `conflict`."""
        return _decode(self._fetch("PATCH", path, json.dumps(change).encode()))

    def delete(self, path: str, **query: object) -> None:
        """Delete the object, if it is still there."""
        try:
            self._fetch("DELETE", _target(path, query))
        except ApiError as error:
            if error.cause != "not_found":
                raise

    def watch(self, path: str, seconds: int, **query: object) -> Iterator[Object]:
        """The events of the next `seconds`. A resourceVersion that is too old raises with the cause `expired`."""
        target = _target(path, {**query, "watch": 1, "allowWatchBookmarks": "true", "timeoutSeconds": seconds})
        with ExitStack() as stack:
            reply = stack.enter_context(self._open("GET", target, None, seconds + self.timeout))
            for line in _lines(self.pieces(reply), path, seconds + self.timeout):
                event = _decode(line)
                if event.get("type") == "ERROR":
                    raise _refusal(event["object"].get("code", 500), event["object"].get("message", ""))
                yield event

    def _fetch(self, method: str, target: str, body: bytes | None = None) -> bytes:
        def give_up(_target: str) -> bytes:
            raise ApiError("timeout", f"the API server had not finished answering after {spoken(limit)}")

        def read(_target: str) -> bytes:
            try:
                return self._read(method, target, body)
            except ApiError as error:
                # For a while after an etcd member or a balancer's back end has died, some requests still go to it.
                if error.cause != "timeout" or method != "GET" or self._clock is None:
                    raise
            return self._read(method, target, body)

        limit = _PATIENCE * self.timeout + sum(_PAUSES)
        return side_by_side(read, [target], timeout=limit, late=give_up)[0]

    def _read(self, method: str, target: str, body: bytes | None) -> bytes:
        with self._open(method, target, body, self.timeout) as reply:
            data, announced = reply.read(MAX_REPLY + 1), reply.headers.get("Content-Length", "")
        if len(data) > MAX_REPLY:
            raise ApiError("too_large", f"the reply to {method} {target} exceeds {MAX_REPLY >> 20} MiB")
        if announced.isdecimal() and len(data) < int(announced):
            raise ApiError("unreachable", f"the API server's reply to {method} {target} broke off")
        return data

    @contextmanager
    def _open(self, method: str, target: str, body: bytes | None, timeout: float) -> Iterator[Reply]:
        for pause in (*_PAUSES, 0):
            with self.send(method, target, body, _headers(method), timeout) as reply:
                with suppress(TypeError, ValueError):
                    self._clock = parsedate_to_datetime(reply.headers.get("Date", "")).timestamp(), time.monotonic()
                if reply.status < 300:
                    yield reply
                    return
                if reply.status not in _TRANSIENT or not pause:
                    raise _refusal(reply.status, _reason(reply.read(2**16)))
            time.sleep(pause)


def server_version(api: Api) -> str:
    """As reports give it, such as 1.34.3."""
    return str(find_version(api.get("/version").get("gitVersion", "")) or "")


def _headers(method: str) -> dict[str, str]:
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    return {"Accept": "application/json, */*", "Content-Type": kind, "User-Agent": "scaleguard"}


def _lines(pieces: Iterator[bytes], path: str, seconds: float) -> Iterator[bytes]:
    deadline, pending = time.monotonic() + seconds, bytearray()
    for piece in pieces:
        *ends, start = piece.split(b"\n")
        for end in ends:
            yield bytes(pending) + end
            pending.clear()
        pending += start
        if len(pending) > MAX_REPLY:
            raise ApiError("too_large", f"an event of {path} exceeds {MAX_REPLY >> 20} MiB")
        if time.monotonic() > deadline:
            raise ApiError("timeout", f"the API server had not ended the watch on {path} after {spoken(seconds)}")
    if pending:
        raise ApiError("unreachable", f"the API server's watch on {path} broke off")


def _target(path: str, query: Mapping[str, object]) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def _decode(data: bytes) -> Object:
    try:
        return dict(json.loads(data))
    except (ValueError, TypeError, RecursionError) as error:
        raise ApiError("not_an_api", "the server's reply is not a Kubernetes object") from error


def _reason(body: bytes) -> str:
    try:
        return str(_decode(body).get("message", ""))
    except ApiError:
        return body.decode(errors="replace")


def _refusal(status: int, reason: str) -> ApiError:
    return ApiError(_CAUSES.get(status, "server_error"), f"the API server answered {status}: {quoted(reason, 500)}")

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The requests of one run: their deadlines, retries and redirects, and what they have learnt about each server."""

from __future__ import annotations

import ssl
import threading
import time
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar
from typing import Mapping
from urllib.parse import SplitResult, quote, urljoin, urlsplit
from urllib.request import Request

from .._core.concurrency import side_by_side
from .exchange import Exchange, Reader, Reply, Stage, at_most
from .failures import Cause, Failure, FetchError
from .model import Environment
from .proxies import proxy_for
from .trust import Trust, tls_context
from .urls import is_web_url

MOST_REDIRECTS = 10
REQUESTS_PER_SERVER = 16
RETRY_PAUSES = (0.2, 0.6)

_TRANSIENT = (408, 429, 500, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_NO_BODY = at_most(0)


@dataclass(frozen=True)
class Client:
    """The program whose route a request takes."""

    agent: str
    environment: Environment
    trust: Trust


@dataclass(frozen=True)
class Ask:
    method: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Headers for the server of `url` alone."""
    read: Reader = _NO_BODY
    time_limit: float = 0
    """For a long body, in place of the session's timeout."""
    form: bytes | None = field(default=None, repr=False)
    """The body of a POST. Like `credentials`, it goes to no other server."""


@dataclass
class _Server:
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(REQUESTS_PER_SERVER))
    has_answered: bool = False
    timed_out: Failure | None = None
    """Once a server has let a request time out and answered none, no other request waits for it."""


class Session:
    """Safe to share between threads."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.patience = timeout / 10
        """How long a server has to itself, before those that would be asked after it are asked as well."""
        self._servers: dict[tuple[str, str, int], _Server] = {}
        self._contexts: dict[Trust, ssl.SSLContext] = {}
        self._loading = threading.Lock()

    def fetch(self, client: Client, ask: Ask) -> Reply:
        """The reply at the end of the redirects, whatever its status."""
        first = url = split_url(ask.url)
        cookies = CookieJar()
        for _hop in range(MOST_REDIRECTS + 1):
            headers = {
                "User-Agent": client.agent,
                **ask.headers,
                **(ask.credentials if same_server(first, url) else {}),
            }
            jar_request = Request(url.geturl())  # noqa: S310 - only the jar reads it
            cookies.add_cookie_header(jar_request)
            own = ask if same_server(first, url) else replace(ask, form=None)
            reply = self._with_retries(client, own, url, {**headers, **jar_request.unredirected_hdrs})
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return reply
            cookies.extract_cookies(_Headers(reply.headers), jar_request)  # type: ignore[arg-type]
            url = _redirected(reply)
        raise reply.error(Cause.SERVER_ERROR, f"redirects in a loop, or more than {MOST_REDIRECTS} times")

    def tls(self, trust: Trust) -> ssl.SSLContext:
        with self._loading:
            if trust not in self._contexts:
                self._contexts[trust] = tls_context(trust)
            return self._contexts[trust]

    def _with_retries(self, client: Client, ask: Ask, url: SplitResult, headers: Mapping[str, str]) -> Reply:
        """Ask again after an error that may pass, unless the error itself was slow to come."""
        last_start = time.monotonic() + self.timeout / 2
        for pause in RETRY_PAUSES:
            try:
                reply = self._send(client, ask, url, headers)
                if reply.status not in _TRANSIENT or time.monotonic() + pause > last_start:
                    return reply
            except FetchError as error:
                if error.failure.cause is not Cause.SERVER_ERROR or time.monotonic() + pause > last_start:
                    raise
            time.sleep(pause)
        return self._send(client, ask, url, headers)

    def _send(self, client: Client, ask: Ask, url: SplitResult, headers: Mapping[str, str]) -> Reply:
        proxy = proxy_for(url, client.environment, go=client.trust.go)
        secure = "https" in (url.scheme, proxy and proxy.scheme)
        exchange = Exchange(url, proxy, self.tls(client.trust) if secure else None, self.timeout)
        server = self._servers.setdefault((str(proxy), *exchange.address), _Server())

        def give_up(late: Exchange) -> Reply:
            raise FetchError(late.timed_out())

        with server.slots:
            if server.timed_out:
                raise FetchError(server.timed_out)
            try:
                (reply,) = side_by_side(
                    lambda it: it.run(ask.method, headers, ask.read, ask.form),
                    [exchange],
                    timeout=ask.time_limit or self.timeout,
                    late=give_up,
                )
            except FetchError as error:
                if (
                    error.failure == exchange.timed_out()
                    and exchange.stage is not Stage.BODY
                    and not server.has_answered
                ):
                    server.timed_out = error.failure
                raise
            server.has_answered, server.timed_out = True, None
            return reply


@dataclass(frozen=True)
class _Headers:
    """As much of a response as a cookie jar needs."""

    headers: object

    def info(self) -> object:
        return self.headers


def split_url(url: str) -> SplitResult:
    """The URL's parts, without its login."""
    if not is_web_url(url):
        raise FetchError(Failure(Cause.INVALID, "the URL", "is not a valid http or https URL"))
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], path=parts.path or "/")


def same_server(first: SplitResult, other: SplitResult) -> bool:
    """Whether a login for `first` may go to `other`: the same place, or that place over TLS."""
    return first.netloc.lower() == other.netloc.lower() and other.scheme in (first.scheme, "https")


def _redirected(reply: Reply) -> SplitResult:
    location = quote(reply.headers["Location"], safe="!#$%&'()*+,/:;=?@[]~", encoding="latin-1", errors="replace")
    try:
        return split_url(urljoin(reply.url.geturl(), location))
    except (FetchError, ValueError):
        raise reply.error(Cause.SERVER_ERROR, "redirects to something that is not an http or https URL") from None

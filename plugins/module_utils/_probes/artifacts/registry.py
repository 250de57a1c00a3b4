# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Talks to one registry about one repository, by the OCI distribution specification."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import Mapping
from urllib.parse import urlencode

from ..._core.tables import Table, table_at
from ..._http.challenges import Challenges, basic, parse_challenges
from ..._http.exchange import Reader, Reply, at_most
from ..._http.failures import Cause, Failure, FetchError
from ..._http.model import Login
from ..._http.session import Ask, Session, same_server, split_url
from ..._http.urls import is_web_url
from .fallback import in_turn
from .routes import Source

LARGEST_DOCUMENT = 4 << 20

MANIFEST_TYPES = (
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.index.v1+json",
)
_ACCEPT = ", ".join((*MANIFEST_TYPES, "*/*"))
_FORM = {"Content-Type": "application/x-www-form-urlencoded; charset=utf-8"}
_TRY_GET = (400, 401, 404, 405)
"""After any other answer to its POST, containerd asks no further for a token."""
_READ_DOCUMENT = at_most(LARGEST_DOCUMENT + 1)


class Repository:
    """Remembers the scheme that worked and the login that was granted."""

    def __init__(self, session: Session, source: Source) -> None:
        self.source = source
        self._session = session
        self._schemes = source.schemes
        self._credentials = dict(source.headers)

    def url(self, path: str) -> str:
        return self.source.url(self._schemes[-1], path)

    def look_up(self, path: str) -> Reply:
        """By HEAD, which registries do not count as a pull."""
        reply = self._request("HEAD", path, at_most(0))
        return self.fetch(path) if reply.status == 405 else reply.require_ok()

    def fetch(self, path: str) -> Reply:
        return self._request("GET", path, _READ_DOCUMENT).require_ok()

    def touch(self, path: str) -> Reply:
        """By GET, as the storage behind a redirect may not take the HEAD that the registry does."""
        return self._request("GET", path, at_most(64), Range="bytes=0-63").require_ok()

    def _request(self, method: str, path: str, read: Reader, **headers: str) -> Reply:
        ask = Ask(method, "", {"Accept": _ACCEPT, **headers}, self._credentials, read)
        reply = self._by_any_scheme(ask, path)
        if reply.status != 401:
            return reply
        challenges = parse_challenges(reply.headers.get_all("WWW-Authenticate", ()))
        if not same_server(split_url(self.url(path)), reply.url):
            return self._elsewhere(ask, reply, challenges)
        shared = self.source.headers if self.source.shares_headers else {}
        answer = self._answer(reply, challenges, self.source.login, shared)
        if not answer:
            return reply
        self._credentials["Authorization"] = answer
        return self._by_any_scheme(ask, path)

    def _by_any_scheme(self, ask: Ask, path: str) -> Reply:
        def send(scheme: str) -> Reply:
            url = self.source.url(scheme, path) + self.source.query
            return self._session.fetch(self.source.client, replace(ask, url=url))

        for scheme, attempt in in_turn(send, self._schemes, patience=self._session.patience):
            error = attempt.exception()
            if not (isinstance(error, FetchError) and self._falls_back(error.failure)):
                self._schemes = (scheme,)
                break
        return attempt.result()

    def _falls_back(self, failure: Failure) -> bool:
        """Whether plain HTTP is tried after this failure of HTTPS. Without a port, the two use different ones."""
        if self.source.insecure or failure.plain_http or failure.cause is Cause.TIMEOUT:
            return True
        return failure.cause is Cause.REFUSED and split_url(self.url("")).port is None

    def _elsewhere(self, ask: Ask, refusal: Reply, challenges: Challenges) -> Reply:
        """A registry may redirect to another, which gets no login of the first."""
        source = self.source
        login = source.logins.configured(refusal.url.netloc, source.repository) if source.as_containerd else None
        try:
            answer = self._answer(refusal, challenges, login, {})
            again = replace(ask, url=refusal.url.geturl(), credentials={"Authorization": answer})
            return (self._session.fetch(source.client, again) if answer else refusal).require_ok()
        except FetchError as error:
            if source.as_containerd and source.logins.kubelets and error.failure.cause is Cause.AUTH:
                seen = f"{error.failure.seen}; containerd would give it the kubelet's login, which was not tried there"
                raise FetchError(replace(error.failure, seen=seen, certain=False)) from None
            raise

    def _answer(self, refusal: Reply, challenges: Challenges, login: Login | None, headers: Mapping[str, str]) -> str:
        """The value of Authorization; empty if there is nothing to offer. `headers` are for the token server."""
        if "bearer" in challenges:
            return f"Bearer {self._token(refusal, challenges['bearer'], login, headers)}"
        return basic(login) if login and "basic" in challenges else ""

    def _token(self, refusal: Reply, challenge: dict[str, str], login: Login | None, headers: Mapping[str, str]) -> str:
        realm, service, client = challenge.get("realm", ""), challenge.get("service", ""), self.source.client
        if not is_web_url(realm):
            raise refusal.error(Cause.AUTH, "asks for a token, but names no server that issues one")
        scopes = dict.fromkeys((f"repository:{self.source.repository}:pull", *challenge.get("scope", "").split()))
        if login and login.password and self.source.as_containerd:
            fields = {"grant_type": "password", "username": login.username, "password": login.password}
            form = urlencode(
                {**fields, "service": service, "scope": " ".join(scopes), "client_id": "containerd-client"}
            )
            reply = self._session.fetch(client, Ask("POST", realm, _FORM, headers, _READ_DOCUMENT, form=form.encode()))
            if reply.status not in _TRY_GET:
                return _token_in(reply, "access_token")
        query = urlencode([("service", service)] * bool(service) + [("scope", scope) for scope in scopes])
        credentials = {**headers, **({"Authorization": basic(login)} if login else {})}
        ask = Ask("GET", realm + ("&" if "?" in realm else "?") + query, credentials=credentials, read=_READ_DOCUMENT)
        return _token_in(self._session.fetch(client, ask), "access_token", "token")


def _token_in(reply: Reply, *keys: str) -> str:
    if not reply.ok:
        failure = reply.status_error(" when asked for a token").failure
        raise FetchError(replace(failure, cause=Cause.AUTH) if failure.cause is Cause.NOT_FOUND else failure)
    token = next(filter(None, map(document_in(reply, "a token").get, keys)), None)
    if not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token)):
        raise reply.error(Cause.AUTH, "sent no token")
    return token


def document_in(reply: Reply, what: str) -> Table:
    if len(reply.body) > LARGEST_DOCUMENT:
        raise reply.error(Cause.TOO_LARGE, f"sent more than {LARGEST_DOCUMENT >> 20} MiB for {what}")
    try:
        return table_at(json.loads(reply.body))
    except (ValueError, RecursionError):
        raise reply.error(Cause.NOT_THE_FILE, f"sent something else, such as a web page, in place of {what}") from None

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Asks for a file as get_url would."""

from __future__ import annotations

import hashlib
import netrc
import os
import re
import socket
import time
from dataclasses import replace
from http.client import HTTPResponse, IncompleteRead
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPDigestAuthHandler, HTTPPasswordMgrWithDefaultRealm, Request

from ansible.module_utils.ansible_release import __version__ as ansible_version

from ..._core.redaction import masked_server
from ..._core.versions import Version, find_version
from ..._http.challenges import basic, parse_challenges
from ..._http.exchange import Reply, at_most
from ..._http.failures import Cause, Failure, FetchError
from ..._http.model import Environment, Login
from ..._http.session import Ask, Client, Session, same_server, split_url
from ..._http.trust import Trust
from .model import File
from .observation import Download

LARGEST_FILE = 4 << 30
LEAST_BYTES_PER_TIMEOUT = 64 << 10

_SAMPLE = 1024
_CHUNK = 1 << 20
_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)?<(?:!doctype\s+html|html|head|body)\b",
    re.IGNORECASE | re.DOTALL,
)
_UNQUOTES_URL_LOGIN = (find_version(ansible_version) or Version(0, 0)) >= Version(2, 17)


def is_in_place(file: File) -> bool:
    try:
        if not (file.checksum and Path(file.dest).is_file()):
            return False
        digest = hashlib.new(file.algorithm)
        with Path(file.dest).open("rb") as content:
            for chunk in iter(lambda: content.read(_CHUNK), b""):
                digest.update(chunk)
    except (OSError, ValueError):
        return False
    return f"{digest.name}:{digest.hexdigest()}" == file.checksum.lower()


class Downloader:
    """For one URL of a file."""

    def __init__(self, session: Session, environment: Environment, file: File, url: str) -> None:
        trust = Trust(go=False, verify=file.validate_certs, ssl_cert_file=environment.ssl_cert_file)
        self._session = session
        self._client = Client("ansible-httpget", environment, trust)
        self._file = file
        self._url = url

    def sample(self) -> Download:
        """Fetch the file's first bytes."""
        try:
            if self._file.head_first:
                self._fetch(Ask("HEAD", self._url))
        except FetchError as error:
            return Download(error.failure, failed_head=True)
        try:
            self._inspect(self._first_bytes())
        except FetchError as error:
            return Download(error.failure)
        return Download()

    def stream(self, time_limit: float) -> Download:
        """Fetch the whole file, and keep only its checksum."""
        try:
            reply = self._fetch(Ask("GET", self._url, read=self._checksum, time_limit=time_limit))
        except FetchError as error:
            return Download(stream_failure=error.failure)
        return Download(checksum=reply.body.decode())

    def _first_bytes(self) -> Reply:
        whole = Ask("GET", self._url, read=at_most(_SAMPLE))
        try:
            return self._fetch(replace(whole, headers={"Range": f"bytes=0-{_SAMPLE - 1}"}))
        except FetchError as error:
            # get_url sends no Range, so an objection to that header is no verdict.
            if error.failure.http_status not in (400, 416, 501):
                raise
        return self._fetch(whole)

    def _inspect(self, reply: Reply) -> None:
        wants_page = urlsplit(self._url).path.lower().endswith((".html", ".htm"))
        if _WEB_PAGE.match(reply.body) and not wants_page:
            raise reply.error(Cause.NOT_THE_FILE, "sent a web page, such as a login form, in place of the file")
        if (
            not reply.body
            and self._file.checksum
            and not self._file.checksum.endswith(hashlib.new(self._file.algorithm).hexdigest())
        ):
            raise reply.error(Cause.NOT_THE_FILE, "sent an empty file")

    def _checksum(self, response: HTTPResponse) -> bytes:
        digest, size = hashlib.new(self._file.algorithm), 0
        next_look, size_at_last_look = time.monotonic() + self._session.timeout, 0
        for chunk in iter(lambda: response.read1(_CHUNK), b""):
            digest.update(chunk)
            size += len(chunk)
            if size > LARGEST_FILE:
                seen = f"sent more than {LARGEST_FILE >> 20} MiB, the most that is streamed"
                raise FetchError(Failure(Cause.TOO_LARGE, masked_server(self._url), seen, certain=False))
            if time.monotonic() > next_look:
                if size - size_at_last_look < LEAST_BYTES_PER_TIMEOUT:
                    raise socket.timeout
                next_look, size_at_last_look = time.monotonic() + self._session.timeout, size
        if response.length:
            raise IncompleteRead(b"")
        return f"{digest.name}:{digest.hexdigest()}".encode()

    def _fetch(self, ask: Ask) -> Reply:
        """A successful reply, after logging in the way that get_url does."""
        url = split_url(ask.url)
        login, unasked = self._login()
        sent = {"Authorization": basic(login)} if login and unasked else {}
        reply = self._session.fetch(self._client, replace(ask, credentials=sent))
        if reply.status == 401 and login and not unasked and same_server(url, reply.url):
            answer = {"Authorization": _answer(reply, ask.method, login)}
            reply = self._session.fetch(self._client, replace(ask, url=reply.url.geturl(), credentials=answer))
        if reply.status in (401, 403) and sent and not same_server(url, reply.url):
            remark = " without the login, which get_url would pass on to this other server and the probe does not"
            raise reply.status_error(remark, certain=False)
        return reply.require_ok()

    def _login(self) -> tuple[Login | None, bool]:
        """The login, and whether it is sent before the server asks for it."""
        url = urlsplit(self._url)
        if self._file.login and self._file.login.username:
            return self._file.login, self._file.force_basic_auth
        if url.username:
            decode = unquote if _UNQUOTES_URL_LOGIN else str
            return Login(decode(url.username), decode(url.password or "")), self._file.force_basic_auth
        try:
            entry = netrc.netrc(os.environ.get("NETRC")).authenticators(url.hostname or "")
        except (OSError, ValueError, netrc.NetrcParseError):
            entry = None
        return (Login(entry[0], entry[2]) if entry and entry[0] and entry[2] else None), True


def _answer(reply: Reply, method: str, login: Login) -> str:
    challenges = parse_challenges(reply.headers.get_all("WWW-Authenticate", ()))
    if "digest" in challenges:
        passwords = HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, reply.url.netloc, login.username, login.password)
        request = Request(reply.url.geturl(), method=method)  # noqa: S310 - only the handler reads it
        try:
            return f"Digest {HTTPDigestAuthHandler(passwords).get_authorization(request, challenges['digest'])}"
        except (OSError, ValueError):
            raise reply.status_error(" with a kind of Digest login that get_url cannot answer") from None
    if "basic" not in challenges:
        raise reply.status_error(" without offering a Basic login, so get_url sends one only with force_basic_auth")
    return basic(login)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Why a request failed, in our own words: it holds no secret, and nothing that a server wrote."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Cause(Enum):
    """The values are the `cause` of findings."""

    DNS = "dns"
    REFUSED = "refused"
    TIMEOUT = "timeout"
    TLS = "tls"
    PROXY = "proxy"
    AUTH = "auth"
    NOT_FOUND = "not_found"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    NOT_THE_FILE = "not_the_file"
    TOO_LARGE = "too_large"
    ARCHITECTURE = "architecture"
    INVALID = "invalid"
    CONFIGURATION = "configuration"
    INTERNAL_ERROR = "internal_error"


@dataclass(frozen=True)
class Failure:
    cause: Cause
    server: str
    """`host[:port]` of the server or proxy at fault, or the path of the file at fault."""
    seen: str
    """Completes a sentence that starts with `server`: "refused the connection"."""
    http_status: int = 0
    proxy: str = ""
    """`host[:port]` of the proxy that the request went through."""
    plain_http: bool = False
    """Whether the server answered the TLS handshake in plain text."""
    certain: bool = True
    """False where it was the probe that gave up, and the real client might succeed."""


class FetchError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"{failure.server} {failure.seen}")
        self.failure = failure

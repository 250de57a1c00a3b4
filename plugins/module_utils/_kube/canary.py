# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The canary: a bootstrap token that lives for minutes, made only to prove that a token would work."""

from __future__ import annotations

import secrets
import string
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Optional

from .api import IN_DOUBT, Api, ApiError, Failure
from .timestamps import parse_time
from .tokens import CLUSTER_INFO, NODE_GROUP, SECRET_TYPE, SECRETS, SIGNATURE, Token, decoded

LIFETIME = 600
_LABEL = "scaleguard.kube/canary"


@dataclass(frozen=True)
class Canary:
    token: Token
    present: bool


@dataclass(frozen=True)
class CanaryResult:
    failure: Optional[Failure] = None
    """A refusal to write, which says nothing against reading the cluster by the same way."""


def new_token() -> Token:
    text = "".join(secrets.choice(string.ascii_lowercase + string.digits) for _position in range(22))
    return Token(text[:6], text[6:])


def set_canary(api: Api, canary: Canary) -> CanaryResult:
    """Create or remove the token, and give the signer time to follow."""
    api.get("/api")
    try:
        if canary.present:
            _remove_expired(api)
            _create(api, canary.token)
        else:
            api.delete(f"{SECRETS}/bootstrap-token-{canary.token.id}")
    except ApiError as error:
        return CanaryResult(error.failure)
    deadline = time.monotonic() + api.timeout
    with suppress(ApiError):  # the caller must learn of the write, also if the API server has gone since
        while _signed(api, canary.token) != canary.present and time.monotonic() < deadline:
            time.sleep(0.2)
    return CanaryResult()


def _create(api: Api, token: Token) -> None:
    data = {
        "description": "Canary of scaleguard.kube. It expires by itself.",
        "token-id": token.id,
        "token-secret": token.secret,
        "expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(api.now() + LIFETIME)),
        "usage-bootstrap-authentication": "true",
        "usage-bootstrap-signing": "true",
        "auth-extra-groups": NODE_GROUP,
    }
    metadata = {"name": f"bootstrap-token-{token.id}", "labels": {_LABEL: "true"}}
    try:
        api.create(SECRETS, {"kind": "Secret", "type": SECRET_TYPE, "metadata": metadata, "stringData": data})
    except ApiError as error:
        if error.cause not in IN_DOUBT or _is_absent(api, token):
            raise


def _is_absent(api: Api, token: Token) -> bool:
    """A token that may exist counts as created, so that the run goes on to remove it."""
    try:
        secret = api.find(f"{SECRETS}/bootstrap-token-{token.id}")
    except ApiError:
        return False
    return secret is None or decoded(secret).get("token-secret") != token.secret


def _signed(api: Api, token: Token) -> bool:
    return SIGNATURE + token.id in (api.find(CLUSTER_INFO) or {}).get("data", {})


def _remove_expired(api: Api) -> None:
    """What a killed run left, if no token cleaner runs. One that still lives may belong to a run in progress."""
    for secret in list(api.items(SECRETS, labelSelector=_LABEL)):
        if (parse_time(decoded(secret).get("expiration")) or 0) <= api.now():
            api.delete(f"{SECRETS}/{secret['metadata']['name']}")

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Judges the bootstrap tokens in KubeadmConfigs where they are read. Only a token's public ID is returned.

The API server is asked whether it would accept each. To read their Secrets instead, the watcher would need every
Secret of kube-system, as RBAC cannot grant names by their prefix.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Collection, Sequence
from urllib.parse import quote

from ..._core.concurrency import side_by_side
from ..._core.tables import at
from ..api import Api, ApiError, Failure, Object
from ..tokens import CLUSTER_INFO, SIGNATURE, Token, parse_token, sign
from .model import KUBEADM_CONFIG, Carrier, Validity
from .served import served_at

_LATE = Failure("timeout", "the API server had not finished answering")


def judged(api: Api, carriers: Sequence[Carrier], own: Collection[str], seconds: float) -> tuple[Carrier, ...]:
    """`own` has NAMESPACE/NAME of the Cluster that this cluster is, as its Nodes tell."""
    if not any(each.config for each in carriers):
        return tuple(carriers)
    try:
        base = served_at(api, KUBEADM_CONFIG)
    except ApiError as error:
        return tuple(replace(each, failure=error.failure) if each.config else each for each in carriers)

    def judge(carrier: Carrier) -> Carrier:
        if not carrier.config:
            return carrier
        namespace = carrier.ref.namespace
        try:
            config = base and api.find(f"{base}/namespaces/{namespace}/kubeadmconfigs/{quote(carrier.config, '')}")
            discovery = at(config or {}, "spec", "joinConfiguration", "discovery") or {}
            token_id, validity = _judge(api, discovery, is_own=f"{namespace}/{carrier.cluster}" in own)
        except ApiError as error:
            return replace(carrier, failure=error.failure)
        return replace(carrier, token_id=token_id, validity=validity)

    return tuple(side_by_side(judge, carriers, timeout=seconds, late=lambda each: replace(each, failure=_LATE)))


def _judge(api: Api, discovery: Object, *, is_own: bool) -> tuple[str, Validity]:
    for_discovery = at(discovery, "bootstrapToken", "token")
    texts = list(dict.fromkeys(filter(None, (for_discovery, discovery.get("tlsBootstrapToken")))))
    tokens = [token for token in map(parse_token, texts) if token]
    if len(tokens) < len(texts):
        return "", Validity.MALFORMED
    if not tokens:
        return "", Validity.NO_TOKEN
    # Read after the config, so that a token which has just been rotated is not missed in it.
    info = (api.find(CLUSTER_INFO) or {}).get("data", {})
    kubeconfig, endpoint = info.get("kubeconfig", ""), at(discovery, "bootstrapToken", "apiServerEndpoint")
    # A management cluster holds the configs of other clusters, whose tokens it neither knows nor may be sent.
    if not (is_own or f"https://{endpoint}" in kubeconfig.split()):
        return tokens[0].id, Validity.OTHER_CLUSTER
    if refused := next((token for token in tokens if not _accepted(api, token)), None):
        return refused.id, Validity.REFUSED
    if for_discovery and info.get(SIGNATURE + tokens[0].id) != sign(kubeconfig, tokens[0]):
        return tokens[0].id, Validity.UNSIGNED
    return tokens[0].id, Validity.VALID


def _accepted(api: Api, token: Token) -> bool:
    """A review is a question, and is not stored."""
    review = {"kind": "TokenReview", "spec": {"token": token.reveal()}}
    return bool(at(api.create("/apis/authentication.k8s.io/v1/tokenreviews", review), "status", "authenticated"))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Bootstrap tokens, cluster-info and the bootstrap group's rights. Secrets are compared here, and never returned."""

from __future__ import annotations

import base64
import hashlib
import hmac
import re
from dataclasses import dataclass, field
from typing import Optional, Sequence, Tuple

from .api import Api, Object
from .timestamps import parse_time

SECRETS = "/api/v1/namespaces/kube-system/secrets"
SECRET_TYPE = "bootstrap.kubernetes.io/token"  # noqa: S105
CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
NODE_GROUP = "system:bootstrappers:kubeadm:default-node-token"
SIGNATURE = "jws-kubeconfig-"

_TOKEN = re.compile(r"([a-z0-9]{6})\.([a-z0-9]{16})")
_CSRS = {"group": "certificates.k8s.io", "resource": "certificatesigningrequests"}
_CONFIG = {"verb": "get", "resource": "configmaps", "namespace": "kube-system"}
RIGHTS = {
    "create_csr": {**_CSRS, "verb": "create"},
    "watch_csr": {**_CSRS, "verb": "watch"},
    "auto_approve": {**_CSRS, "verb": "create", "subresource": "nodeclient"},
    "kubeadm_config": {**_CONFIG, "name": "kubeadm-config"},
    "kubelet_config": {**_CONFIG, "name": "kubelet-config"},
    "get_nodes": {"verb": "get", "resource": "nodes"},
}


@dataclass(frozen=True)
class Token:
    id: str
    secret: str = field(repr=False)

    def reveal(self) -> str:
        return f"{self.id}.{self.secret}"


def parse_token(text: str) -> Token | None:
    # Kubespray writes the token into YAML, which drops the white space around it.
    found = _TOKEN.fullmatch(text.strip())
    return Token(found[1], found[2]) if found else None


@dataclass(frozen=True)
class TokenState:
    """What the cluster holds for one token."""

    id: str
    exists: bool = False
    matches: bool = False
    """Whether the Secret has the right type, ID and secret, and is not being deleted."""
    authenticates: bool = False
    signs: bool = False
    groups: Tuple[str, ...] = ()
    denied: Optional[Tuple[str, ...]] = None
    """The RIGHTS that its own groups lack; asked only where kubeadm's node group is not among them."""
    expires: bool = False
    seconds_left: Optional[float] = None
    """None for an expiration that is not a time."""
    signature: Optional[bool] = None
    """Whether its signature in cluster-info is right; None where there is none."""


@dataclass(frozen=True)
class ClusterInfo:
    server: str = ""
    """Empty where there is no cluster-info."""
    ca: str = ""


@dataclass(frozen=True)
class Signatures:
    """The live signing tokens, by whether the signer has dealt with them."""

    signed: Tuple[str, ...] = ()
    unsigned: Tuple[str, ...] = ()


def read_cluster_info(api: Api) -> ClusterInfo:
    kubeconfig = _cluster_info(api).get("kubeconfig", "")
    # Hosts have no YAML parser. The kubeconfig holds one cluster, and neither value can contain a space.
    server, ca = (
        re.search(rf"""(?<![\w-]){key}"?:\s*["']?([^\s"',}}]+)""", kubeconfig)
        for key in ("server", "certificate-authority-data")
    )
    # Trust in the CA comes from the authenticated connection over which it is read.
    root = api.find("/api/v1/namespaces/kube-public/configmaps/kube-root-ca.crt") if not ca else None
    pem = base64.b64decode(ca[1]).decode() if ca else (root or {}).get("data", {}).get("ca.crt", "")
    return ClusterInfo(server[1] if server else "", pem)


def read_token(api: Api, token: Token) -> TokenState:
    secret = api.find(f"{SECRETS}/bootstrap-token-{token.id}")
    if secret is None:
        return TokenState(token.id)
    data, info = decoded(secret), _cluster_info(api)
    groups = tuple(filter(None, data.get("auth-extra-groups", "").split(",")))
    expiry, signature = parse_time(data.get("expiration")), info.get(SIGNATURE + token.id)
    return TokenState(
        token.id,
        exists=True,
        matches=secret.get("type") == SECRET_TYPE
        and "deletionTimestamp" not in secret["metadata"]
        and (data.get("token-id"), data.get("token-secret")) == (token.id, token.secret),
        authenticates=data.get("usage-bootstrap-authentication") == "true",
        signs=data.get("usage-bootstrap-signing") == "true",
        groups=groups,
        denied=None if NODE_GROUP in groups else read_denied(api, groups),
        expires=bool(data.get("expiration")),
        seconds_left=None if expiry is None else expiry - api.now(),
        signature=None if signature is None else signature == sign(info.get("kubeconfig", ""), token),
    )


def read_denied(api: Api, groups: Sequence[str] = (NODE_GROUP,)) -> Tuple[str, ...]:
    """The RIGHTS that a bootstrap user in `groups` lacks. An access review is a question, and is not stored."""
    subject = {"user": "system:bootstrap:check0", "groups": ["system:bootstrappers", "system:authenticated", *groups]}

    def allowed(attributes: Object) -> bool:
        review = {"kind": "SubjectAccessReview", "spec": {**subject, "resourceAttributes": attributes}}
        return bool(api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"])

    return tuple(right for right, attributes in RIGHTS.items() if not allowed(attributes))


def read_signatures(api: Api) -> Signatures:
    secrets = list(api.items(SECRETS, fieldSelector=f"type={SECRET_TYPE}"))
    info, now = _cluster_info(api), api.now()
    signed, unsigned = [], []
    for secret in secrets:
        data = decoded(secret)
        token_id = data.get("token-id", "")
        usable = secret["metadata"]["name"] == f"bootstrap-token-{token_id}" and data.get("token-secret")
        live = not data.get("expiration") or (parse_time(data["expiration"]) or 0) > now
        if not (usable and live and data.get("usage-bootstrap-signing") == "true"):
            continue
        if SIGNATURE + token_id in info:
            signed.append(token_id)
        elif now - (parse_time(secret["metadata"]["creationTimestamp"]) or now) > api.timeout:
            unsigned.append(token_id)
    return Signatures(tuple(signed), tuple(unsigned))


def sign(kubeconfig: str, token: Token) -> str:
    """The detached JWS that the bootstrap signer writes. Its key is the secret half of the token alone."""

    def encode(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    header = encode(f'{{"alg":"HS256","kid":"{token.id}"}}'.encode())
    digest = hmac.new(token.secret.encode(), f"{header}.{encode(kubeconfig.encode())}".encode(), hashlib.sha256)
    return f"{header}..{encode(digest.digest())}"


def decoded(secret: Object) -> dict[str, str]:
    return {key: base64.b64decode(value).decode(errors="replace") for key, value in secret.get("data", {}).items()}


def _cluster_info(api: Api) -> dict[str, str]:
    return dict((api.find(CLUSTER_INFO) or {}).get("data", {}))

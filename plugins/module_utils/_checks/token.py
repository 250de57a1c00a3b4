# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the bootstrap token, and the machinery behind it, will let a node in."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Iterator

from .._core.durations import spoken
from .._core.findings import Finding, Status, check, passed, problem, skipped
from .._kube.tokens import NODE_GROUP, TokenState, parse_token
from .cluster import unread

if TYPE_CHECKING:
    from .._kube.control_plane import ControllerManager
    from .._kube.state import ClusterState

_REPLACE = (
    "remove kubeadm_token from the inventory, as scale.yml then creates a fresh one; "
    "or set it to the output of `kubeadm token create`"
)
_RESTORE_RIGHTS = "on a control-plane host: kubeadm init phase bootstrap-token"
_RESTORE_CONFIG = (
    "on a control-plane host: kubeadm init phase upload-config all --config /etc/kubernetes/kubeadm-config.yaml"
)
_RIGHTS = {
    "create_csr": ("file a certificate request", _RESTORE_RIGHTS),
    "watch_csr": ("watch its certificate request", _RESTORE_RIGHTS),
    "auto_approve": ("have its certificate request approved, which will stay Pending", _RESTORE_RIGHTS),
    "get_nodes": ("look for a Node of its name", _RESTORE_RIGHTS),
    "kubeadm_config": ("read the ConfigMap kubeadm-config", _RESTORE_CONFIG),
    "kubelet_config": ("read the ConfigMap kubelet-config", _RESTORE_CONFIG),
}
_LOOK_AT_MANAGER = "see `kubectl -n kube-system logs -l component=kube-controller-manager`, and its --controllers"
_NO_SIGNER = "the controller manager signs no tokens"
_GROUP = re.compile(r"system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]")


@check(
    "token.format",
    "A kubeadm_token that the user set is well formed.",
    fix="Remove `kubeadm_token`, so that scale.yml creates a token; or set it to the output of `kubeadm token create`.",
)
def well_formed(text: str) -> Iterator[Finding]:
    token = parse_token(text)
    if token:
        yield passed("the token is well formed", subject=token.id)
    else:
        message = (
            f"kubeadm_token ({len(text)} characters) is not a bootstrap token; "
            "expected 6 characters, a dot and 16 characters, all lowercase letters or digits"
        )
        yield problem(Status.FAIL, "malformed", message, fix=_REPLACE, root="kubeadm_token is malformed")


@check(
    "token.secret",
    "The token's Secret exists, matches, and has the usages and the group that a join needs.",
    fix="Remove `kubeadm_token`, or set a new one from `kubeadm token create`, with its default usages and group.",
)
def secret(token: TokenState, *, file_discovery: bool) -> Iterator[Finding]:
    def wrong(cause: str, message: str) -> Finding:
        message = f"token {token.id} {message}"
        return problem(Status.FAIL, cause, message, fix=_REPLACE, subject=token.id, root=_unusable(token))

    if not token.exists:
        yield wrong("not_found", "has expired, or was never created: the cluster has no Secret for it")
    elif not token.matches:
        yield wrong("mismatch", "does not match the cluster's Secret of that ID, or that Secret is being deleted")
    elif not token.authenticates:
        yield wrong("usage", "may not authenticate: its Secret lacks usage-bootstrap-authentication")
    elif not (token.signs or file_discovery):
        yield wrong("usage", "cannot be used for discovery: its Secret lacks usage-bootstrap-signing")
    elif bad := [group for group in token.groups if not _GROUP.fullmatch(group)]:
        yield wrong("group", f"has the group '{bad[0]}', for which the API server refuses it")
    elif token.denied:
        yield wrong("group", f"is not in {NODE_GROUP}, and so may not {_RIGHTS[token.denied[0]][0]}")
    else:
        yield passed("the token's Secret is in order", subject=token.id, groups=token.groups)


@check(
    "token.lifetime",
    "By the API server's clock, the token outlives scaleguard_token_min_lifetime.",
    fix="Remove `kubeadm_token`, or set a new one from `kubeadm token create`. scale.yml never renews it.",
)
def lifetime(token: TokenState, minimum: float) -> Iterator[Finding]:
    def short(cause: str, message: str, root: str = "") -> Finding:
        message = f"token {token.id} {message}, and scale.yml never renews a token that you set"
        return problem(Status.FAIL, cause, message, fix=_REPLACE, subject=token.id, root=root, seconds_left=left)

    left = None if token.seconds_left is None else round(token.seconds_left)
    if not token.expires:
        yield passed("the token never expires", subject=token.id)
    elif left is None:
        yield short("expired", "counts as expired, as its expiration is not an RFC 3339 time", _unusable(token))
    elif left <= 0:
        yield short("expired", f"expired {spoken(-left)} ago", _unusable(token))
    elif left < minimum:
        yield short("expires_soon", f"expires in {spoken(left)}, sooner than the {spoken(minimum)} required")
    else:
        yield passed(f"the token lives for another {spoken(left)}", subject=token.id, seconds_left=left)


@check(
    "token.signature",
    "cluster-info carries the token's valid signature, unless discovery is by file.",
    fix="See that kube-controller-manager runs, with `bootstrapsigner` among its `--controllers`.",
)
def signature(token: TokenState, *, file_discovery: bool) -> Iterator[Finding]:
    if file_discovery:
        yield skipped("file_discovery", "discovery is by file, and needs no signature", subject=token.id)
    elif token.signature:
        yield passed("cluster-info carries the token's signature", subject=token.id)
    else:
        cause, what = ("missing", "no signature") if token.signature is None else ("invalid", "a wrong signature")
        message = f"kube-public/cluster-info has {what} for token {token.id}, so kubeadm will not trust it"
        yield problem(Status.FAIL, cause, message, fix=_LOOK_AT_MANAGER, subject=token.id, root=_NO_SIGNER)


@check(
    "token.rights",
    "The bootstrap group may file a CSR, is auto-approved, and may read the join's ConfigMaps.",
    fix="On a control-plane host, run `kubeadm init phase bootstrap-token`; for the ConfigMaps, `kubeadm init phase "
    "upload-config all --config /etc/kubernetes/kubeadm-config.yaml`.",
)
def rights(cluster: ClusterState) -> Iterator[Finding]:
    if cluster.tokens and all(token.denied == () for token in cluster.tokens):
        yield passed("the token's own groups have the rights that a join needs")
    elif "denied" in cluster.unread:
        yield unread("the bootstrap group's rights", cluster.unread["denied"])
    elif not cluster.denied:
        yield passed("the bootstrap group has the rights that a join needs", subject=NODE_GROUP)
    else:
        for right in cluster.denied:
            action, fix = _RIGHTS[right]
            yield problem(Status.FAIL, "denied", f"a joining node may not {action}", fix=fix, subject=right)


@check(
    "token.signer",
    "The controller manager is alive, and signs tokens and certificates.",
    fix="Bring kube-controller-manager up, with the controllers `bootstrapsigner`, `csrapproving` and `csrsigning`, "
    "and with `--cluster-signing-key-file`.",
)
def signer(cluster: ClusterState, *, file_discovery: bool) -> Iterator[Finding]:
    manager = cluster.controller_manager
    if manager is None:
        yield unread("the controller manager's state", cluster.unread["controller_manager"])
        return
    if manager.lease_lapsed:
        message = f"no controller manager has renewed its lease for {spoken(manager.lease_age or 0)}"
        yield problem(Status.FAIL, "down", message, fix=_LOOK_AT_MANAGER, subject="lease", root=_NO_SIGNER)
        return
    if manager.lease_age is not None:
        yield passed("a controller manager holds the lease", subject="lease")
    elif manager.controllers is None:
        message = "there is neither a lease nor a pod of kube-controller-manager"
        yield problem(Status.UNKNOWN, "not_found", message, fix=_LOOK_AT_MANAGER, subject="lease", root=_NO_SIGNER)
        return
    if not file_discovery:
        yield _signs_tokens(cluster, manager)
    yield _signs_certificates(manager)


def _signs_tokens(cluster: ClusterState, manager: ControllerManager) -> Finding:
    def fails(cause: str, message: str) -> Finding:
        return problem(Status.FAIL, cause, message, fix=_LOOK_AT_MANAGER, subject="tokens", root=_NO_SIGNER)

    enabled = _enabled(manager, "bootstrapsigner", "bootstrap-signer-controller", by_default=False)
    if enabled is False:
        return fails("disabled", "the controller manager runs without bootstrapsigner, so no new token will be signed")
    if cluster.signatures.unsigned:
        return fails("not_signing", f"cluster-info has no signature for token {cluster.signatures.unsigned[0]}")
    if enabled or cluster.signatures.signed:
        return passed("the controller manager signs tokens", subject="tokens")
    if "signatures" in cluster.unread:
        return unread("the bootstrap tokens", cluster.unread["signatures"])
    message = "no token exists to judge the signer by, and its flags cannot be seen; scaleguard_canary_token proves it"
    return skipped("no_evidence", message, subject="tokens")


def _signs_certificates(manager: ControllerManager) -> Finding:
    def fails(cause: str, message: str) -> Finding:
        return problem(Status.FAIL, cause, message, fix=_LOOK_AT_MANAGER, subject="certificates")

    for name in ("signing", "approving"):
        if _enabled(manager, f"csr{name}", f"certificatesigningrequest-{name}-controller", by_default=True) is False:
            return fails("disabled", f"the controller manager runs without csr{name}: no kubelet gets a certificate")
    if manager.unsigned_requests:
        return fails("not_signing", f"the CSR {manager.unsigned_requests[0]} is approved, yet has no certificate")
    if manager.signs_certificates or manager.signed_requests:
        return passed("the controller manager signs certificates", subject="certificates")
    if manager.controllers is not None:
        return fails(
            "no_key", "the controller manager has no --cluster-signing-key-file: no kubelet gets a certificate"
        )
    return skipped(
        "no_evidence", "no CSR exists to judge the signer by, and its flags cannot be seen", subject="certificates"
    )


def _enabled(manager: ControllerManager, *names: str, by_default: bool) -> bool | None:
    """As the controller manager reads --controllers: the first mention decides, then the star."""
    if manager.controllers is None:
        return None
    for entry in manager.controllers:
        if entry.lstrip("-") in names:
            return not entry.startswith("-")
    return by_default and "*" in manager.controllers


def _unusable(token: TokenState) -> str:
    return f"token {token.id} cannot be used"


def judge_token(text: str, cluster: ClusterState, *, min_lifetime: float, file_discovery: bool) -> list[Finding]:
    """The chain from the token's form to its signature, which stops at the first broken link."""
    findings, token = well_formed(text), parse_token(text)
    state = next((each for each in cluster.tokens if token and each.id == token.id), None)
    links = (secret, lifetime, signature)
    if token is None:
        return findings + [link.declared.blocked(findings[0]) for link in links]
    if state is None:
        return findings + [link.declared.own(unread("the token", cluster.unread["tokens"])) for link in links]
    findings += secret(state, file_discovery=file_discovery)
    findings += lifetime(state, min_lifetime) if state.exists else [lifetime.declared.blocked(findings[-1], state.id)]
    broken = broken_link(findings)
    if broken and not file_discovery:
        return [*findings, signature.declared.blocked(broken, state.id)]
    return findings + signature(state, file_discovery=file_discovery)


def broken_link(findings: list[Finding]) -> Finding | None:
    """The finding, if any, for which the token cannot work at all."""
    return next((each for each in findings if each.status.blocks and each.root not in ("", _NO_SIGNER)), None)


TOKEN_CHAIN = tuple(link.declared for link in (well_formed, secret, lifetime, signature))

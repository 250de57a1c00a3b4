# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which token findings a run has: of the user's tokens, of the canary, or of none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._checks import network, token
from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, about, problem
from ....module_utils._kube.canary import LIFETIME
from ....module_utils._kube.tokens import parse_token
from ..._engine.faults import blocked_by
from .scene import NewHost, Scene

_SKIPPED = {
    "no_token": "kubeadm_token is not set, so the join gets a fresh token; scaleguard_canary_token tries one out",
    "check_mode": "kubeadm_token is not set, and the canary token is not created under --check",
}


def judge_tokens(scene: Scene, health: Finding) -> Iterator[Finding]:
    holders: dict[str | None, list[NewHost]] = {}
    for host in scene.hosts:
        if host.no_token:
            yield from about(host.name, blocked_by(host.no_token, token.TOKEN_CHAIN))
        else:
            holders.setdefault(host.token, []).append(host)
    for hosts in holders.values():
        # A token that all hosts share is a matter of the cluster.
        names = tuple(host.name for host in hosts) if len(hosts) < len(scene.hosts) else ()
        yield from (replace(finding, hosts=names) for finding in _chain(scene, hosts[0], health))
    if scene.canary.token and scene.canary.failure:
        message = f"the canary token could not be removed: {scene.canary.failure.message}"
        finding = problem(Status.WARN, "canary_left", message, fix=f"none; it expires within {spoken(LIFETIME)}")
        yield token.secret.declared.own(finding)
    if scene.cluster:
        yield from token.rights(scene.cluster)
        file_discovery = bool(scene.hosts) and all(host.file_discovery for host in scene.hosts)
        yield from token.signer(scene.cluster, file_discovery=file_discovery)
    else:
        yield from (check.declared.blocked(health) for check in (token.rights, token.signer))


def judge_login(scene: Scene, host: NewHost, tried: list[Finding] | Finding) -> list[Finding]:
    """`tried` is what the login showed, or the finding that kept it from being tried."""
    declared = network.login.declared
    if host.token is None and scene.canary.skipped:
        return [declared.skipped(scene.canary.skipped, _SKIPPED[scene.canary.skipped])]
    if host.no_token:
        return [declared.blocked(host.no_token)]
    if isinstance(tried, Finding):
        return [declared.blocked(tried)]
    broken = token.broken_link(_chain(scene, host, None))
    if broken:
        return [declared.blocked(broken)]
    return tried or [declared.skipped("not_tried", "the login was not tried")]


def _chain(scene: Scene, host: NewHost, health: Finding | None) -> list[Finding]:
    canary, (_format, *needing_cluster) = scene.canary, token.TOKEN_CHAIN
    if host.token is None and canary.skipped:
        return [check.skipped(canary.skipped, _SKIPPED[canary.skipped]) for check in token.TOKEN_CHAIN]
    text = canary.token if host.token is None else host.token
    if not scene.cluster:
        formed = [] if host.token is None else token.well_formed(text)
        return formed + [check.blocked(health) for check in needing_cluster if health]
    if host.token is None and canary.failure and not canary.token:
        message = f"the canary token could not be created: {canary.failure.message}"
        fix = "use credentials that may create Secrets in kube-system, or unset scaleguard_canary_token"
        failed = problem(Status.UNKNOWN, canary.failure.cause, message, fix=fix, root="there is no canary token")
        return [token.secret.declared.own(failed), *(check.blocked(failed) for check in needing_cluster[1:])]
    minimum = 0 if host.token is None else scene.min_lifetime
    # Two tokens may share an id, as after a typing error in the secret.
    answers = zip(scene.tokens, scene.cluster.tokens, strict=False)
    cluster = replace(scene.cluster, tokens=tuple(state for asked, state in answers if asked == parse_token(text)))
    return token.judge_token(text, cluster, min_lifetime=minimum, file_discovery=host.file_discovery)

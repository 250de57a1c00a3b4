# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The chain from a token's form to its signature, of which each check is one link."""

from __future__ import annotations

from ....module_utils._checks import token
from ....module_utils._core.findings import Finding, Status, problem
from ..._inputs.pre_scale.tokens import TokenInCluster


def chain_of(use: TokenInCluster) -> list[Finding]:
    if not use.token.no_canary:
        return token.judge_token(
            use.token.text, use.cluster, min_lifetime=use.token.min_lifetime, file_discovery=use.by_file
        )
    message = f"the canary token could not be created: {use.token.no_canary.message}"
    fix = "use credentials that may create Secrets in kube-system, or unset scaleguard_canary_token"
    failed = problem(Status.UNKNOWN, use.token.no_canary.cause, message, fix=fix, root="there is no canary token")
    return [token.secret.declared.own(failed), *(link.blocked(failed) for link in token.TOKEN_CHAIN[2:])]


def link_of_chain(check: str, use: TokenInCluster) -> list[Finding]:
    return [finding for finding in chain_of(use) if finding.check == check]

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The token with which each new host will join."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NewType

from ....module_utils._core.findings import skipped
from ....module_utils._kube.api import Failure
from ....module_utils._kube.state import ClusterState
from ....module_utils._kube.tokens import parse_token
from ..._engine.inputs import MissingError, provides
from ..._plan.kubespray.variables import HostVariables
from ..run import Run
from .canary import CanaryToken, GivenToken
from .cluster import Reading

_NO_TOKEN = {
    "no_token": "kubeadm_token is not set, so the join gets a fresh token; scaleguard_canary_token tries one out",
    "check_mode": "kubeadm_token is not set, and the canary token is not created under --check",
}

ByFile = NewType("ByFile", bool)
"""Whether the host finds the cluster by a file."""
CanaryLeft = NewType("CanaryLeft", Failure)
"""Why the canary token could not be removed."""


@dataclass(frozen=True)
class JoinToken:
    text: str = field(repr=False)
    min_lifetime: float = 0
    no_canary: Failure | None = None
    """Why there is no text."""


@dataclass(frozen=True)
class TokenInCluster:
    token: JoinToken
    cluster: ClusterState
    """With no token but this one."""
    by_file: bool


@provides
def join_token(run: Run, given: GivenToken | None, canary: CanaryToken) -> JoinToken:
    if given is not None:
        return JoinToken(given, run.settings().token_min_lifetime)
    if canary.skipped:
        raise MissingError(skipped(canary.skipped, _NO_TOKEN[canary.skipped]))
    return JoinToken(canary.token.reveal()) if canary.token else JoinToken("", no_canary=canary.failure)


@provides
def by_file(variables: HostVariables) -> ByFile:
    return ByFile(variables.kubeadm_use_file_discovery)


@provides
def token_in_cluster(token: JoinToken, cluster: ClusterState, read: Reading, by_file: ByFile) -> TokenInCluster:
    # Two tokens may share an id, as after a typing error in the secret.
    answers = zip(read.tokens, cluster.tokens, strict=False)
    own = tuple(state for asked, state in answers if asked == parse_token(token.text))
    return TokenInCluster(token, replace(cluster, tokens=own), by_file)

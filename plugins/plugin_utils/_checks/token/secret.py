# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a token's Secret is in order."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._checks import token
from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._kube.canary import LIFETIME
from ..._engine.checks import part_of
from ..._inputs.pre_scale.tokens import CanaryLeft, TokenInCluster
from ._chain import link_of_chain


@part_of(token.secret, alike_is_of_cluster=True)
def secret(use: TokenInCluster) -> list[Finding]:
    return link_of_chain("token.secret", use)


@part_of(token.secret)
def canary(left: CanaryLeft) -> Iterator[Finding]:
    message = f"the canary token could not be removed: {left.message}"
    yield problem(Status.WARN, "canary_left", message, fix=f"none; it expires within {spoken(LIFETIME)}")

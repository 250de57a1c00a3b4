# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a token authenticates from a new host."""

from __future__ import annotations

from ....module_utils._checks import network, token
from ....module_utils._core.findings import Finding, skipped
from ..._engine.checks import part_of
from ..._inputs.pre_scale.probes import LoginProbes
from ..._inputs.pre_scale.tokens import JoinToken, TokenInCluster
from ._chain import chain_of


@part_of(network.login)
def login(_own: JoinToken, probes: LoginProbes, use: TokenInCluster) -> list[Finding]:
    if broken := token.broken_link(chain_of(use)):
        return [network.login.declared.blocked(broken)]
    return network.login(probes.asked, probes.results) or [skipped("not_tried", "the login was not tried")]

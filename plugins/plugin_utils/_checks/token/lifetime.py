# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a token will outlive the join."""

from __future__ import annotations

from ....module_utils._checks import token
from ....module_utils._core.findings import Finding
from ..._engine.checks import part_of
from ..._inputs.pre_scale.tokens import TokenInCluster
from ._chain import link_of_chain


@part_of(token.lifetime, alike_is_of_cluster=True)
def lifetime(use: TokenInCluster) -> list[Finding]:
    return link_of_chain("token.lifetime", use)

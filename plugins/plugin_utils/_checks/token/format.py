# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a token is well formed."""

from __future__ import annotations

from ....module_utils._checks import token
from ....module_utils._core.findings import Finding
from ..._engine.checks import part_of
from ..._inputs.pre_scale.tokens import JoinToken


@part_of(token.well_formed, alike_is_of_cluster=True)
def well_formed(own: JoinToken) -> list[Finding]:
    return [] if own.no_canary else token.well_formed(own.text)

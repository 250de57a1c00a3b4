# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the bootstrap group has the rights that a join needs."""

from __future__ import annotations

from ....module_utils._checks import token
from ....module_utils._core.findings import Finding
from ....module_utils._kube.state import ClusterState
from ..._engine.checks import part_of


@part_of(token.rights)
def rights(cluster: ClusterState) -> list[Finding]:
    return token.rights(cluster)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the controller manager signs tokens and certificates."""

from __future__ import annotations

from ....module_utils._checks import token
from ....module_utils._core.findings import Finding
from ....module_utils._kube.state import ClusterState
from ..._engine.checks import part_of
from ..._engine.inputs import Each
from ..._inputs.pre_scale.tokens import ByFile


@part_of(token.signer)
def signer(cluster: ClusterState, by_file: Each[ByFile]) -> list[Finding]:
    return token.signer(cluster, file_discovery=bool(by_file) and all(by_file.values()))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the kubelet's version is within the skew policy."""

from __future__ import annotations

from ....module_utils._checks import version
from ....module_utils._core.findings import Finding
from ....module_utils._core.pins import Pins
from ....module_utils._kube.state import ClusterState
from ..._engine.checks import part_of


@part_of(version.skew)
def skew(pins: Pins, cluster: ClusterState) -> list[Finding]:
    return version.skew(pins, cluster)

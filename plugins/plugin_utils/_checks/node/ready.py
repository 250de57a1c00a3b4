# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a node is Ready."""

from __future__ import annotations

from ....module_utils._checks import arrival
from ....module_utils._checks.arrival import Clues
from ....module_utils._core.findings import Finding
from ....module_utils._kube.arrival.model import Arrivals, Expected, NodeState
from ..._engine.checks import part_of


@part_of(arrival.ready)
def ready(state: NodeState, seen: Arrivals, expected: Expected, clues: Clues) -> list[Finding]:
    return arrival.ready(state, seen, expected, clues)

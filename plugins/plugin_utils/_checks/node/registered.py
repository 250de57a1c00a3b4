# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether each expected node exists."""

from __future__ import annotations

from ....module_utils._checks import arrival
from ....module_utils._checks.arrival import Clues
from ....module_utils._core.findings import Finding
from ....module_utils._kube.arrival.model import Arrivals, Expected
from ..._engine.checks import part_of
from ..._inputs.post_scale.nodes import NodeName


@part_of(arrival.registered)
def enough(seen: Arrivals, expected: Expected) -> list[Finding]:
    return arrival.registered(None, seen, expected, Clues()) if expected.count else []


@part_of(arrival.registered)
def registered(name: NodeName, seen: Arrivals, expected: Expected, clues: Clues) -> list[Finding]:
    return arrival.registered(name, seen, expected, clues)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""All that post_scale has observed, for the checks to judge."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....module_utils._checks.arrival import Clues
from ....module_utils._kube.api import Failure
from ....module_utils._kube.arrival.model import Arrivals, Expected
from ....module_utils._kube.arrival.smoke import Smoke
from ....module_utils._kube.arrival.use import NodeReadings
from ....module_utils._kube.snapshot import Snapshot
from ..._checks.node_spec import NodeSpec


@dataclass(frozen=True)
class Scene:
    """Its mappings are by node name."""

    limit: str
    expected: Expected
    hosts: Mapping[str, str]
    """The inventory's name of each expected node; empty with a selector."""
    specs: Mapping[str, NodeSpec] = field(default_factory=dict)
    via: str = ""
    failures: Mapping[str, Failure] = field(default_factory=dict)
    seen: Arrivals | None = None
    """None where the cluster could not be read, at the start or at the end."""
    inspection: NodeReadings = field(default_factory=NodeReadings)
    clues: Mapping[str, Clues] = field(default_factory=dict)
    smoke: Smoke | None = None
    spared: frozenset[str] = frozenset()
    """The nodes that got no smoke pod only because of check mode."""
    before: Snapshot | None = None
    after: Snapshot | None = None

    @property
    def subjects(self) -> dict[str, str]:
        """What the report calls each node."""
        return dict(self.hosts) or {name: name for name in sorted(self.seen.nodes if self.seen else ())}

    @property
    def node_names(self) -> tuple[str, ...]:
        """All that findings may name."""
        old = (self.before.not_ready, *self.before.ready.values()) if self.before else ()
        return (*self.expected.names, *(self.seen.nodes if self.seen else ()), *(name for some in old for name in some))

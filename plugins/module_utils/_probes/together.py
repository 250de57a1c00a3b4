# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""All that is tried from one host, in one module call."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Tuple

from .artifacts.model import Artifacts
from .artifacts.observation import ArtifactObservation
from .artifacts.probe import probe_artifacts, time_needed
from .host.state import Inspection, InspectionQuestion, inspect
from .host.tree import Tree
from .join.probe import JoinQuestion, Visited, probe_join


@dataclass(frozen=True)
class ProbeQuestion:
    artifacts: Artifacts
    timeout: float
    verify_checksums: bool = False
    join: JoinQuestion = JoinQuestion()  # noqa: RUF009 - frozen
    inspection: InspectionQuestion = InspectionQuestion()  # noqa: RUF009 - frozen

    @property
    def seconds(self) -> float:
        """The longest that the probes can take."""
        return self.timeout + time_needed(self.artifacts, timeout=self.timeout, verify_checksums=self.verify_checksums)


@dataclass(frozen=True)
class Probed:
    artifacts: ArtifactObservation
    visits: Tuple[Visited, ...]
    inspection: Inspection = field(default_factory=Inspection)


def run_probes(question: ProbeQuestion) -> Probed:
    with ThreadPoolExecutor(2) as meanwhile:
        inspection = meanwhile.submit(inspect, Tree(), question.inspection, question.timeout)
        visits = meanwhile.submit(probe_join, question.join, question.timeout)
        observed = probe_artifacts(
            question.artifacts, timeout=question.timeout, verify_checksums=question.verify_checksums
        )
        return Probed(observed, visits.result(), inspection.result())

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
from .host.state import HostState, StateQuestion, read_state
from .host.tree import Tree
from .join.probe import ApiResult, JoinQuestion, probe_join


@dataclass(frozen=True)
class ProbeQuestion:
    artifacts: Artifacts
    timeout: float
    verify_checksums: bool = False
    join: JoinQuestion = JoinQuestion()  # noqa: RUF009 - frozen
    state: StateQuestion = StateQuestion()  # noqa: RUF009 - frozen

    @property
    def seconds(self) -> float:
        """The longest that the probes can take."""
        return self.timeout + time_needed(self.artifacts, timeout=self.timeout, verify_checksums=self.verify_checksums)


@dataclass(frozen=True)
class ProbeResults:
    artifacts: ArtifactObservation
    api_probes: Tuple[ApiResult, ...]
    state: HostState = field(default_factory=HostState)


def run_probes(question: ProbeQuestion) -> ProbeResults:
    with ThreadPoolExecutor(2) as meanwhile:
        state = meanwhile.submit(read_state, Tree(), question.state, question.timeout)
        api_probes = meanwhile.submit(probe_join, question.join, question.timeout)
        observed = probe_artifacts(
            question.artifacts, timeout=question.timeout, verify_checksums=question.verify_checksums
        )
        return ProbeResults(observed, api_probes.result(), state.result())

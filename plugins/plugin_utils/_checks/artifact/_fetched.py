# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Judges what was tried for a host, by the host itself and by those that fetch for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from ....module_utils._core.findings import Declaration, Finding, Status
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.artifacts.observation import ArtifactObservation
from ..._engine.remote import Unreachable
from ..._inputs.pre_scale.checksums import Probe
from ..._plan.needs import Needs
from ..._plan.pin_faults import Fault
from ..host.access import why_unreachable
from ..host.dns import with_later_servers

PinFindings = Annotated[Sequence[Finding], "version.pin"]


def fetched(
    judge: Callable[[Artifacts, ArtifactObservation], list[Finding]],
    probes: Sequence[Probe],
    hidden: Sequence[Finding] = (),
    needs: Needs | None = None,
) -> list[Finding]:
    """That there is nothing to fetch is said only if it holds for all of them."""
    findings = list(hidden)
    for probe in probes:
        if isinstance(probe.answer, Unreachable):
            lost = why_unreachable(probe.answer, gets_python=False, host=probe.by)
            message = f"{probe.by} fetches the artifacts for this host, but {lost.message}"
            findings.append(replace(lost, status=Status.UNKNOWN, message=message, root=f"{probe.by} cannot be asked"))
        else:
            where = "" if probe is probes[0] else f" (tried from {probe.by})"
            seen = judge(probe.question.artifacts, probe.answer.artifacts)
            seen = list(map(with_later_servers, seen)) if needs and needs.dns.gets_servers and not where else seen
            findings += [replace(each, message=each.message + where) for each in seen]
    return [each for each in findings if each.status is not Status.SKIP] or findings


def hidden_by_pins(check: Declaration, hidden: Mapping[str, Fault], pins: Sequence[Finding]) -> list[Finding]:
    by_root = {finding.root: finding for finding in pins}
    return [check.blocked(by_root.get(fault.root, pins[0]), name) for name, fault in hidden.items()]

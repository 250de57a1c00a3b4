# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report: findings after the user's policy, merged across hosts, with the verdicts that follow from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING

from ...module_utils._core.findings import Finding, Status
from ...module_utils._core.redaction import redact_all
from .._engine.policy import by_host, merged, ruled_by, unmatched_entries

if TYPE_CHECKING:
    from datetime import datetime

    from .._engine.settings import Settings


class Verdict(Enum):
    PASS = "pass"  # noqa: S105
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class HostResult:
    """What became of a host in a run that changes it."""

    name: str
    """A stable word."""
    text: str
    task: str = ""
    """That of kubespray's at which the run failed."""


@dataclass(frozen=True)
class Outcome:
    """What a stage found."""

    hosts: tuple[str, ...]
    findings: tuple[Finding, ...]
    about: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What was looked at, such as `kubespray` and `cluster`. The console shows the `version` of each."""
    changes: str = "Nothing was changed."
    by_subject: bool = False
    """Findings that name no host are about their subjects, such as files, and not about the cluster."""
    afterwards: tuple[str, ...] = ()
    """The commands that verify the user's next step. The console shows them unless the verdict is `fail`."""
    names: tuple[str, ...] = ()
    """The other hosts and nodes that findings may name. One may look like a bootstrap token, and must stay readable."""
    results: Mapping[str, HostResult] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    stage: str
    started: datetime
    seconds: float
    limit: str
    collection_version: str
    outcome: Outcome
    findings: tuple[Finding, ...]
    """The worst first."""
    blocking: tuple[Finding, ...]
    verdict: Verdict
    hosts: Mapping[str, Verdict]

    def count(self, status: Status) -> int:
        return sum(finding.status is status for finding in self.findings)

    def place(self, finding: Finding) -> str:
        """What a finding that names no host is about."""
        return (finding.subject or "change") if self.outcome.by_subject else "cluster"

    @property
    def failed_hosts(self) -> list[str]:
        return [host for host, verdict in self.hosts.items() if verdict is Verdict.FAIL]

    @property
    def stops_everything(self) -> bool:
        return any(not finding.hosts for finding in self.blocking)


def conclude(
    outcome: Outcome,
    settings: Callable[[str | None], Settings],
    *,
    stage: str,
    started: datetime,
    seconds: float,
    limit: str,
    collection_version: str,
) -> Report:
    """`settings` gives a host's, and for None those of the run. Every report's secrets are hidden here."""
    readable = {form for name in _names_in(outcome) for form in (name, name.lower())}
    singles = list(by_host(outcome.findings))
    singles += list(unmatched_entries(singles, settings))
    ruled = [ruled_by(single, settings(single.hosts[0] if single.hosts else None)) for single in singles]
    worst: dict[str | None, Verdict] = {}
    for verdict in (Verdict.WARN, Verdict.FAIL):
        for finding, blocks in ruled:
            if blocks if verdict is Verdict.FAIL else finding.status is Status.WARN:
                worst[finding.hosts[0] if finding.hosts else None] = verdict
    return Report(
        stage,
        started,
        seconds,
        limit,
        collection_version,
        replace(outcome, about={name: redact_all(dict(facts), readable) for name, facts in outcome.about.items()}),
        findings=merged((finding for finding, _blocks in ruled), readable),
        blocking=merged((finding for finding, blocks in ruled if blocks), readable),
        verdict=gravest(worst.values()),
        hosts={host: gravest((worst.get(host), worst.get(None))) for host in outcome.hosts},
    )


def _names_in(outcome: Outcome) -> Iterable[str]:
    yield from (*outcome.hosts, *outcome.names, outcome.about.get("cluster", {}).get("via", ""))
    for finding in outcome.findings:
        yield from finding.hosts
        if outcome.by_subject and "kind" in finding.evidence:  # it is about an object, whose name the metrics carry
            yield str(finding.evidence.get("name", ""))


def gravest(verdicts: Iterable[Verdict | None]) -> Verdict:
    return max(filter(None, verdicts), key=list(Verdict).index, default=Verdict.PASS)

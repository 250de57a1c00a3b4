# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report as people read it: a headline, each problem once, and a tally."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils._core.findings import BLOCKED, Finding, Status
from ...module_utils._core.wording import counted, some
from .model import Report, Verdict

_TALLY = (
    (Status.PASS, "passed"),
    (Status.FAIL, "failed"),
    (Status.UNKNOWN, "could not be checked"),
    (Status.WARN, "warned"),
    (Status.SKIP, "skipped"),
)
_PODS_NOT_TRIED = {
    "no_image": "; set scaleguard_smoke_image to try them",
    "pods_stuck": "; set scaleguard_smoke_image to try them",
    "check_mode": ", as none is created in check mode",
}
"""By the cause of `node.smoke`. A PASS would otherwise be read as: pods work there."""


@dataclass(frozen=True)
class Entry:
    """Findings that have one root, or else one check and cause."""

    findings: tuple[Finding, ...]
    blocked: tuple[str, ...]
    """The checks that could not be run because of it."""
    places: tuple[str, ...]
    """What it is about, if it names no host."""

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def hosts(self) -> tuple[str, ...]:
        return _unique(host for finding in self.findings for host in finding.hosts)

    def folded(self, most: int) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
        """The findings to show, and the names of the others. Of one root cause, one finding says all."""
        lead, count = self.lead, 1 if self.lead.root else most
        rest = (each for each in self.findings[count:] if each.subject != lead.subject or not lead.root)
        return self.findings[:count], _unique(_name(each, lead) for each in rest)


def _name(finding: Finding, lead: Finding) -> str:
    """Another family's subjects would say nothing beside the lead."""
    is_kin = finding.check.partition(".")[0] == lead.check.partition(".")[0]
    own = finding.subject or (some(finding.hosts) if finding.check == lead.check else "")
    return own if own and is_kin else finding.check


def entries(report: Report) -> list[Entry]:
    groups: dict[object, list[Finding]] = {}
    for finding in report.findings:
        if finding.status.rank <= Status.WARN.rank:
            groups.setdefault(finding.root or (finding.check, finding.status, finding.cause), []).append(finding)
    return [_entry(report, group) for group in groups.values()]


def _entry(report: Report, group: list[Finding]) -> Entry:
    causes = [finding for finding in group if finding.cause != BLOCKED] or group[:1]
    blocked = _unique(each.check for each in group if each.cause == BLOCKED and each is not causes[0])
    return Entry(tuple(causes), blocked, _unique(map(report.place, causes)))


def headline(report: Report) -> str:
    total = len(report.hosts)
    touched = sum(verdict is report.verdict for verdict in report.hosts.values())
    scope = (
        ""
        if not touched
        else f" for {counted(total, 'host')}"
        if touched == total
        else f" for {touched} of {total} hosts"
    )
    versions = [f"{name} {facts['version']}" for name, facts in report.outcome.about.items() if facts.get("version")]
    return f"{report.stage}: {report.verdict.name}{scope}" + (f" ({', '.join(versions)})" if versions else "")


def tally(report: Report) -> str:
    counts = [
        f"{report.count(status)} {word}" for status, word in _TALLY if report.count(status) or status is Status.PASS
    ]
    sentences = [f"{', '.join(counts)}."]
    smoke = [each for each in report.findings if each.check == "node.smoke" and each.cause in _PODS_NOT_TRIED]
    for why in _unique(_PODS_NOT_TRIED[each.cause] for each in smoke):
        hosts = _unique(host for each in smoke if _PODS_NOT_TRIED[each.cause] == why for host in each.hosts)
        sentences.append(f"Pods were not tried on {some(hosts)}{why}.")
    if by_user := _unique(_as_listed(each) for each in report.findings if each.cause == "by_user"):
        sentences.append(f"Left out by scaleguard_skip: {some(by_user)}.")
    if report.verdict is Verdict.FAIL and not any(each.status.blocks for each in report.blocking):
        sentences.append("Warnings block, as scaleguard_strict is set.")
    return " ".join((*sentences, report.outcome.changes))


def _as_listed(finding: Finding) -> str:
    return f"{finding.check}:{finding.subject}" if finding.subject else finding.check


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))

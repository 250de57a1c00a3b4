# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the user's settings make of findings, and the merging of those that say the same."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import replace

from ...module_utils._core.findings import Finding, Status
from ...module_utils._core.records import from_plain, to_plain
from ...module_utils._core.redaction import redact_all
from .settings import Settings


def by_user(check: str, hosts: tuple[str, ...] = ()) -> Finding:
    return Finding(check, Status.SKIP, "by_user", hosts, message="listed in scaleguard_skip")


def by_host(findings: Iterable[Finding]) -> Iterable[Finding]:
    return (replace(each, hosts=(host,) if host else ()) for each in findings for host in each.hosts or ("",))


def ruled_by(finding: Finding, settings: Settings) -> tuple[Finding, bool]:
    """The finding as the user's policy leaves it, and whether it blocks."""
    if finding.check in settings.skip:
        return by_user(finding.check, finding.hosts), False
    if finding.check not in settings.warn_only:
        return finding, finding.status.blocks or (settings.strict and finding.status is Status.WARN)
    if finding.status.blocks:
        evidence = {**finding.evidence, "lowered_from": finding.status.value}
        return replace(finding, status=Status.WARN, evidence=evidence), False
    return finding, False


def merged(findings: Iterable[Finding], names: Container[str]) -> tuple[Finding, ...]:
    """Findings that say the same become one, with the first's evidence."""
    first: dict[tuple[object, ...], Finding] = {}
    hosts: dict[tuple[object, ...], dict[str, None]] = {}
    for each in findings:
        key = each.check, each.status, each.cause, each.subject, each.message, each.fix, bool(each.hosts)
        first.setdefault(key, each)
        hosts.setdefault(key, {}).update(dict.fromkeys(each.hosts))
    shown = (
        replace(from_plain(Finding, redact_all(to_plain(each), names)), hosts=tuple(hosts[key]))
        for key, each in first.items()
    )
    return tuple(sorted(shown, key=lambda finding: finding.status.rank))

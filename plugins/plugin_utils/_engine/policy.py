# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the user's settings make of findings, and the merging of those that say the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace

from ...module_utils._core.findings import Finding, Status, problem
from ...module_utils._core.records import from_plain, to_plain
from ...module_utils._core.redaction import redact_all
from .faults import INPUT
from .selection import is_of, matches, names, singles, subject_of
from .settings import PREFIX, Settings, nearest

_UNMATCHED = "unmatched_entry"


def by_user(check: str, hosts: tuple[str, ...] = (), subject: str = "") -> Finding:
    return Finding(check, Status.SKIP, "by_user", hosts, subject, message="listed in scaleguard_skip")


def by_host(findings: Iterable[Finding]) -> Iterable[Finding]:
    return (replace(each, hosts=(host,) if host else ()) for each in findings for host in each.hosts or ("",))


def ruled_by(finding: Finding, settings: Settings) -> tuple[Finding, bool]:
    """The finding as the user's policy leaves it, and whether it blocks."""
    if finding.check in settings.skip:
        return by_user(finding.check, finding.hosts), False
    if names(settings.skip, finding):
        return by_user(finding.check, finding.hosts, subject_of(finding)), False
    if (finding.check, finding.cause) == (INPUT.id, _UNMATCHED):
        return finding, False  # one list serves many runs, and not each of them has the finding
    if not names(settings.warn_only, finding):
        return finding, finding.status.blocks or (settings.strict and finding.status is Status.WARN)
    if finding.status.blocks:
        evidence = {**finding.evidence, "lowered_from": finding.status.value}
        return replace(finding, status=Status.WARN, evidence=evidence), False
    return finding, False


def unmatched_entries(findings: Sequence[Finding], settings: Callable[[str | None], Settings]) -> Iterator[Finding]:
    """Each `CHECK:SUBJECT` whose check was made, and has no such finding. Each of `findings` has one host at most."""
    seen: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        own = settings(finding.hosts[0] if finding.hosts else None)
        for name, selection in (("skip", own.skip), ("warn_only", own.warn_only)):
            for entry in (entry for entry in singles(selection) if is_of(entry, finding.check)):
                seen[PREFIX + name, entry].append(finding)
    for (name, entry), own_findings in seen.items():
        if any(matches(entry, each) for each in own_findings):
            continue
        unmade = [each for each in own_findings if each.status is Status.UNKNOWN and not each.subject]
        made = [each for each in own_findings if each.status is not Status.SKIP]
        if meant := next((each for each in unmade if entry.partition(":")[2] in each.hosts), None):
            message = f"{name} has '{entry}', which does not accept a check that could not be made"
            fix = f"correct that; or put {meant.check} alone into {name}, in that host's variables"
            yield INPUT.own(problem(Status.WARN, _UNMATCHED, message, fix=fix, subject=entry))
        elif made and not unmade:
            problems = [each for each in made if each.status is not Status.PASS]
            others = {f"{each.check}:{subject_of(each)}" for each in problems if subject_of(each)}
            fix = "take it out if it is no longer needed" + (f"; or {nearest(entry, others)}" if others else "")
            message = f"{name} has '{entry}', which matches no finding of this run"
            yield INPUT.own(problem(Status.WARN, _UNMATCHED, message, fix=fix, subject=entry))


def merged(findings: Iterable[Finding], readable: Container[str]) -> tuple[Finding, ...]:
    """Findings that say the same become one, with the first's evidence."""
    first: dict[tuple[object, ...], Finding] = {}
    hosts: dict[tuple[object, ...], dict[str, None]] = {}
    for each in findings:
        key = each.check, each.status, each.cause, each.subject, each.message, each.fix, bool(each.hosts)
        first.setdefault(key, each)
        hosts.setdefault(key, {}).update(dict.fromkeys(each.hosts))
    shown = (
        replace(from_plain(Finding, redact_all(to_plain(each), readable)), hosts=tuple(hosts[key]))
        for key, each in first.items()
    )
    return tuple(sorted(shown, key=lambda finding: finding.status.rank))

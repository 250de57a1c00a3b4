# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What `scaleguard_skip` or `scaleguard_warn_only` names: whole checks, and single findings as `CHECK:SUBJECT`."""

from __future__ import annotations

from fnmatch import fnmatchcase
from functools import cache

from ...module_utils._core.findings import Finding, Status


@cache
def singles(selection: frozenset[str]) -> list[str]:
    return sorted(entry for entry in selection if ":" in entry)


def names(selection: frozenset[str], finding: Finding) -> bool:
    """`finding` has one host at most."""
    return finding.check in selection or any(matches(entry, finding) for entry in singles(selection))


def is_of(entry: str, check: str) -> bool:
    return fnmatchcase(check, entry.partition(":")[0]) and not check.startswith("run.")


def subject_of(finding: Finding) -> str:
    """The host stands in for a missing subject, except where the check could not be made at all."""
    return finding.subject or ("" if finding.status is Status.UNKNOWN else "".join(finding.hosts[:1]))


def matches(entry: str, finding: Finding) -> bool:
    """A subject may itself have brackets, as an IPv6 address has."""
    wanted, subject = entry.partition(":")[2], subject_of(finding)
    return bool(subject) and is_of(entry, finding.check) and (subject == wanted or fnmatchcase(subject, wanted))

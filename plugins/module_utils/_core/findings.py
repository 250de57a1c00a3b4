# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a check says, and how a check is declared."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import chain
from typing import TYPE_CHECKING, Callable, Dict, Iterable, Iterator, Tuple

from .errors import located

if TYPE_CHECKING:
    from typing_extensions import ParamSpec, Protocol

    Inputs = ParamSpec("Inputs")

    class Check(Protocol[Inputs]):
        """A declared check: call it to judge, or use its declaration where it cannot be run."""

        declared: Declaration

        def __call__(self, *args: Inputs.args, **kwargs: Inputs.kwargs) -> list[Finding]: ...


class Status(Enum):
    """In order of gravity, the worst first."""

    FAIL = "fail"
    UNKNOWN = "unknown"
    WARN = "warn"
    PASS = "pass"  # noqa: S105
    SKIP = "skip"

    @property
    def blocks(self) -> bool:
        return self in (Status.FAIL, Status.UNKNOWN)

    @property
    def rank(self) -> int:
        return list(Status).index(self)


BLOCKED = "blocked"


@dataclass(frozen=True)
class Finding:
    """One statement about one subject. With no hosts, it is about the cluster or the run as a whole.

    Findings that have the same `root` share one cause, such as a mirror that is down, and are shown as one.
    """

    check: str
    status: Status
    cause: str = ""
    hosts: Tuple[str, ...] = ()
    subject: str = ""
    message: str = ""
    fix: str = ""
    evidence: Dict[str, object] = field(default_factory=dict)
    root: str = ""


def passed(message: str, *, subject: str = "", **evidence: object) -> Finding:
    return Finding("", Status.PASS, subject=subject, message=message, evidence=evidence)


def skipped(cause: str, message: str, *, subject: str = "") -> Finding:
    """The check does not apply, or was not asked for."""
    return Finding("", Status.SKIP, cause, subject=subject, message=message)


def problem(
    status: Status, cause: str, message: str, *, fix: str, subject: str = "", root: str = "", **evidence: object
) -> Finding:
    """`message` says what was seen, where, and what was expected; `fix` names the variable or the command."""
    return Finding("", status, cause, subject=subject, message=message, fix=fix, evidence=evidence, root=root)


def or_else(fine: Finding, *problems: Iterable[Finding]) -> Iterator[Finding]:
    """All the `problems`, or `fine` if there is none."""
    found = False
    for finding in chain(*problems):
        found = True
        yield finding
    if not found:
        yield fine


def about(host: str, findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, hosts=(host,)) for finding in findings]


@dataclass(frozen=True)
class Declaration:
    """What docs/checks.md says of a check. `fix` is the general remedy; each finding has its own, closer one."""

    id: str
    purpose: str
    fix: str

    def own(self, finding: Finding) -> Finding:
        return replace(finding, check=self.id)

    def skipped(self, cause: str, message: str) -> Finding:
        return Finding(self.id, Status.SKIP, cause, message=message)

    def blocked(self, by: Finding, subject: str = "") -> Finding:
        """The check could not be run because of `by`, which must have a `root`."""
        message = f"not checked: {by.root}"
        return Finding(self.id, Status.UNKNOWN, BLOCKED, subject=subject, message=message, fix=by.fix, root=by.root)

    def crashed(self, error: Exception) -> Finding:
        fix = f"report this defect; until it is fixed, add {self.id} to scaleguard_skip"
        message = f"the check itself failed with {located(error)}"
        return Finding(self.id, Status.UNKNOWN, "internal_error", message=message, fix=fix)


def check(check_id: str, purpose: str, *, fix: str) -> Callable[[Callable[Inputs, Iterable[Finding]]], Check[Inputs]]:
    """Declare a pure function as a check that a public module can call. If it raises, the result is `unknown`."""
    declared = Declaration(check_id, purpose, fix)

    def declare(judge: Callable[Inputs, Iterable[Finding]]) -> Check[Inputs]:
        def run(*args: Inputs.args, **kwargs: Inputs.kwargs) -> list[Finding]:
            findings: list[Finding] = []
            try:
                for finding in judge(*args, **kwargs):
                    findings.append(finding)  # noqa: PERF402 - keeps what was found before an error
            except Exception as error:  # noqa: BLE001 - one check's defect must not hide the others' findings
                findings.append(declared.crashed(error))
            return [replace(finding, check=check_id) for finding in findings]

        run.declared = declared  # type: ignore[attr-defined]
        return run  # type: ignore[return-value]

    return declare

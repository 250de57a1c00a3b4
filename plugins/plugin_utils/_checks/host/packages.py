# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether kubespray's package tasks would get through."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import some
from ....module_utils._probes.host.packages import Packages
from ..._engine.checks import check


@check(
    "host.packages",
    "Where packages must be installed, the repositories answer and the package manager is free.",
    fix="Repair or disable the repository, or correct its proxy. Let cloud-init or a running upgrade finish; after an "
    "interrupted one, run `dpkg --configure -a`.",
)
def packages(found: Packages) -> Iterator[Finding]:
    if not (found.missing or found.refreshes):
        fine = passed("the packages are installed, and kubespray will not ask the repositories")
    elif found.sources and not any(source.tried for source in found.sources):
        fine = None
    else:
        fine = passed(
            "the repositories answer" if found.sources else "the packages are installed", missing=list(found.missing)
        )
    problems = (*_repositories(found), *_manager(found))
    yield from or_else(fine, problems) if fine else problems
    for source in found.sources:
        if not source.tried:
            message = f"{source.name} was not tried: only the package manager itself knows the way there"
            yield skipped("not_followed", message, subject=source.name)


def _repositories(found: Packages) -> Iterator[Finding]:
    install = f"install {some(found.missing)}"
    if found.missing and not found.sources:
        message = f"kubespray must {install}, and the host has no package repository"
        yield problem(Status.FAIL, "no_repository", message, fix=f"configure a repository, or {install} beforehand")
    none_left = all(source.failure for source in found.sources)
    for source in found.sources:
        failure = source.failure
        if failure is None or (source.optional and not (none_left and found.missing)):
            continue
        if found.refreshes and not source.optional:
            status, why = Status.FAIL, "kubespray refreshes the package indexes, and stops if one fails"
        else:
            # With its indexes at hand, the manager may find all that it needs in the other repositories.
            status, why = Status.FAIL if none_left else Status.WARN, f"kubespray must {install}"
        yield problem(
            status if failure.certain or status is Status.WARN else Status.UNKNOWN,
            failure.cause.value,
            f"the repository {source.name}: {failure.server} {failure.seen}; {why}",
            fix="repair or disable that repository, or correct the package manager's proxy (http_proxy)",
            subject=source.name,
        )


def _manager(found: Packages) -> Iterator[Finding]:
    if found.lock_holder and (found.missing or found.refreshes):
        message = f"{found.lock_holder}; kubespray waits for a package lock only for some minutes"
        yield problem(
            Status.WARN, "locked", message, fix="let it finish; `systemctl status unattended-upgrades` is a good guess"
        )
    elif found.interrupted and found.missing:
        message = f"dpkg was interrupted, so apt will refuse to install {some(found.missing)}"
        yield problem(Status.FAIL, "interrupted", message, fix="dpkg --configure -a")
    if found.cloud_init_runs:
        message = "cloud-init has not finished, and may yet take the package lock or change the repositories"
        yield problem(Status.WARN, "cloud_init", message, fix="cloud-init status --wait")

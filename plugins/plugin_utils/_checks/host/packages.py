# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether kubespray's package tasks would get through.

Those are in the role system_packages, and up to 2.27 in kubernetes/preinstall. A repository that needs a client
certificate, a plugin or a scheme other than HTTP is skipped by name. The packages of a repository that kubespray adds
are not looked up.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import some
from ....module_utils._probes.host.packages import Packages
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.further import AddedSources
from ..._inputs.pre_scale.tags import LeftOut
from ..._plan.needs import Needs
from ..._plan.rehearsal.machine import INSTALLERS
from ..._plan.rehearsal.model import Rendered
from .dns import with_later_servers


@check(
    "host.packages",
    "Where packages must be installed, the repositories answer and have them, and the package manager is free.",
    fix="Repair or disable the repository, or correct its proxy. Let cloud-init or a running upgrade finish; after an "
    "interrupted one, run `dpkg --configure -a`.",
)
def packages(
    found: Packages, rendered: Rendered | None = None, left_out: LeftOut | None = None, needs: Needs | None = None
) -> Iterator[Finding]:
    if left_out and left_out.packages:
        yield from _left_out(found, left_out.options)
        return
    if not (found.missing or found.refreshes):
        fine = passed("the packages are installed, and kubespray will not ask the repositories")
    elif found.sources and not any(source.tried for source in found.sources):
        fine = None
    else:
        fine = passed(
            "the repositories answer" if found.sources else "the packages are installed", missing=list(found.missing)
        )
    coming = rendered.early_repositories if rendered else frozenset()
    failures = _repositories(found)
    failures = map(with_later_servers, failures) if needs and needs.dns.gets_servers_for_packages else failures
    problems = (*_availability(found, coming), *failures, *_manager(found))
    yield from or_else(fine, problems) if fine else problems
    for source in found.sources:
        if not source.tried:
            message = f"{source.name} was not tried: only the package manager itself knows the way there"
            yield skipped("not_followed", message, subject=source.name)


@part_of(packages)
def added_repositories(sources: AddedSources, needs: Needs) -> Iterator[Finding]:
    for source in sources:
        if failure := source.failure:
            message = f"kubespray adds the repository {source.name}: {failure.server} {failure.seen}"
            fix = "point its variable, such as docker_debian_repo_base_url or docker_rh_repo_base_url, at a mirror"
            status = Status.FAIL if failure.certain else Status.UNKNOWN
            finding = problem(status, failure.cause.value, message, fix=fix, subject=source.name)
            yield with_later_servers(finding) if needs.dns.gets_servers else finding


def _left_out(found: Packages, options: str) -> Iterator[Finding]:
    seen = f"with {options}, scale.yml installs no packages"
    yield skipped("left_out", seen)
    if found.missing:
        fix = "install those that the node needs beforehand"
        yield problem(Status.WARN, "missing", f"{seen}, and the host lacks {some(found.missing)}", fix=fix)


def _availability(found: Packages, coming: frozenset[str]) -> Iterator[Finding]:
    """`coming` are the modules by which scale.yml may get more repositories first."""
    install, unless = f"install {some(found.missing)}", "; scale.yml may add one first, and that was not tried"
    if found.missing and not found.sources:
        # That module only enables those of a host that is registered, and a package needs a repository itself.
        status, more = (Status.WARN, unless) if coming - {"rhsm_repository", *INSTALLERS} else (Status.FAIL, "")
        message = f"kubespray must {install}, and the host has no package repository{more}"
        yield problem(status, "no_repository", message, fix=f"configure a repository, or {install} beforehand")
    elif found.unresolved:
        status, more = (Status.WARN, unless) if coming else (Status.FAIL, "")
        message = f"kubespray must install {some(found.unresolved)}, and the repositories cannot supply that{more}"
        fix = "add it to your mirror or enable its repository, and refresh the indexes; or install it beforehand"
        yield problem(status, "not_available", message, fix=fix, packages=list(found.unresolved))
    elif found.unresolved is None:
        yield skipped("not_resolved", f"the package manager did not say in time whether it can {install}")


def _repositories(found: Packages) -> Iterator[Finding]:
    install = f"install {some(found.missing)}"
    fix = (
        "kubespray deletes the proxy in dnf.conf: set http_proxy, or skip_http_proxy_on_os_packages: true"
        if found.drops_proxy
        else "repair or disable that repository, or correct the package manager's proxy (http_proxy)"
    )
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
            fix=fix,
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

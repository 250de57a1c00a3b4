# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Some findings are all that is said of a host. Leaving them out must not make that host pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated

from ....module_utils._core.findings import Finding, Status, about, problem
from ....module_utils._core.wording import some
from ..._engine.checks import part_of
from ..._engine.faults import COMPLETED
from ..._engine.inputs import Host, Hosts
from ..._engine.selection import names
from ..._engine.settings import Settings
from ..._inputs.run import HostSettings


@part_of(COMPLETED)
def hosts_checked(
    hosts: Hosts,
    settings: Settings,
    scope: Annotated[Sequence[Finding], "inventory.scope"],
    operation: Annotated[Sequence[Finding], "inventory.operation"],
) -> Iterator[Finding]:
    if not hosts:
        yield from (_not_checked("no host was checked", each) for each in scope if each.check in settings.skip)
    for each in operation:
        named = each.evidence.get("hosts")
        others = [host for host in named if host not in hosts] if isinstance(named, list) else []
        if others and names(settings.skip, each):
            yield _not_checked(f"nothing was checked on {some(others)}", each)


@part_of(COMPLETED)
def host_checked(
    host: Host, settings: HostSettings, access: Annotated[Sequence[Finding], "host.access"]
) -> Iterator[Finding]:
    hidden = (each for each in about(host, access) if names(settings.skip, each) and each.status is Status.WARN)
    return (_not_checked("nothing was checked on the host", each) for each in hidden)


def _not_checked(gap: str, hidden: Finding) -> Finding:
    message = f"{gap}, and scaleguard_skip leaves out {hidden.check}, which says why: {hidden.message}"
    return problem(Status.UNKNOWN if hidden.status.blocks else Status.WARN, "not_checked", message, fix=hidden.fix)

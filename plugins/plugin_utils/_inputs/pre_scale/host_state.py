# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The parts of a host's state. Only those that an enabled check needs are read."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NewType

from ....module_utils._core.findings import Finding, Status, problem, skipped
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.settings import Readiness
from ....module_utils._kube.tokens import ClusterInfo
from ....module_utils._probes.host.clock import Clock
from ....module_utils._probes.host.firewall import Firewall
from ....module_utils._probes.host.leftovers import Leftovers
from ....module_utils._probes.host.listeners import Listener
from ....module_utils._probes.host.packages import Packages
from ....module_utils._probes.host.reach import Lookup
from ....module_utils._probes.host.state import HostState, StateQuestion
from ....module_utils._probes.host.storage import Volume
from ....module_utils._probes.host.system import Identity, System
from ....module_utils._probes.join.api_probes import plan_api_probes
from ....module_utils._probes.join.model import Join
from ....module_utils._probes.together import ProbeResults
from ..._engine.inputs import BlockedError, Host, MissingError, Wanted, provides, provides_parts
from ..._plan.needs import HOST_RESOLVER, RESOLVED_RESOLVER, Directory, Needs, Use
from ..run import Run
from .addresses import Pinged
from .cluster import Joined

OVERLAY = "overlay"

Volumes = Mapping[str, Volume]
"""By directory."""
KernelSettings = NewType("KernelSettings", Mapping[str, str])
"""For each directory below /proc/sys, such as `net/ipv4`, its files with spaces between them."""
SysctlFile = NewType("SysctlFile", Sequence[str])
"""The names in the file that kubespray applies."""
Resolvers = NewType("Resolvers", Mapping[str, Sequence[str]])
"""The servers in each resolver file that exists."""
HasKubelet = NewType("HasKubelet", bool)
"""Whether the host has joined some cluster."""

_PARTS: dict[object, str] = {
    System: "system",
    KernelSettings: "sysctls",
    Identity: "identity",
    Volumes: "volumes",
    Leftovers: "leftovers",
    Sequence[Listener]: "listeners",
    Resolvers: "resolvers",
    SysctlFile: "sysctl_file",
    Firewall: "firewall",
}
"""The fields of HostState that are inputs as they are."""


@dataclass(frozen=True)
class Membership:
    """What the cluster knows of the host."""

    ca: str = ""
    node_name: str = ""
    has_node: bool = False
    now: float = 0


@dataclass(frozen=True)
class LocalName:
    """The name by which the kubelet will reach the local API proxy."""

    name: str
    lookup: Lookup


@dataclass(frozen=True)
class Ping:
    address: str
    is_answered: bool


def snapshot_directory(storage: Directory, snapshotter: str) -> str:
    """It may be a file system of its own."""
    return f"{storage.path}/io.containerd.snapshotter.v1.{snapshotter}"


@provides
def state_question(
    needs: Needs, join: Join | None, info: ClusterInfo | None, pinged: Pinged | None, wanted: Wanted
) -> StateQuestion:
    api_probes = plan_api_probes(join, info, None) if join and info else ()
    parts = {**_PARTS, Clock: "clock", Packages: "packages", LocalName: "own_name", Ping: "ping"}
    images = (each for each in needs.directories if each.use is Use.IMAGES)
    snapshots = (snapshot_directory(each, name) for each in images for name in ("overlayfs", "zfs", "btrfs"))
    return StateQuestion(
        # Other hosts are compared with its identity, whatever is skipped for this one.
        parts=tuple(part for kind, part in parts.items() if kind in wanted or kind is Identity),
        config_dir=needs.config_dir,
        cert_dir=needs.cert_dir,
        modules=(OVERLAY, *(module.name for module in needs.system.modules)),
        directories=(*(directory.path for directory in needs.directories), *snapshots),
        ports=tuple(port.number for port in needs.ports),
        resolver_files=(HOST_RESOLVER, needs.dns.file or RESOLVED_RESOLVER),
        api=api_probes[0].endpoint if api_probes else None,
        packages=needs.packages,
        own_name=join.local_name if join else "",
        pinged=pinged or "",
        sysctl_file=needs.system.sysctl_file,
    )


@provides
def host_state(_asked: StateQuestion, results: ProbeResults) -> HostState:
    return results.state


@provides_parts(_PARTS)
def state_part(state: HostState, part: str) -> Any:
    if getattr(state, part) is None:
        message = f"the host's {part} could not be read: {state.unread.get(part, 'it was not asked')}"
        fix = "run with --become; if this stays, add the check to scaleguard_skip"
        raise MissingError(problem(Status.UNKNOWN, "unreadable", message, fix=fix))
    return getattr(state, part)


@provides
def clock(state: HostState, api: Annotated[Sequence[Finding], "network.api"]) -> Clock:
    if state.clock is None and any(each.status.blocks and each.root for each in api):
        raise BlockedError("network.api")
    return state.clock or state_part(state, "clock")


@provides
def packages(run: Run, needs: Needs, state: HostState) -> Packages:
    if not run.kubespray:
        raise MissingError(skipped("no_kubespray", "a plain kubeadm join installs no packages"))
    if needs.packages is None:
        raise MissingError(skipped("other_manager", "packages are checked only where kubespray uses apt or dnf"))
    return state.packages or state_part(state, "packages")


@provides
def local_name(join: Join | None, state: HostState | None) -> LocalName:
    if not (join and join.local_name and state):
        raise MissingError
    return LocalName(join.local_name, state_part(state, "own_name"))


@provides
def ping(address: Pinged | None, state: HostState | None) -> Ping:
    if not (address and state):
        raise MissingError
    return Ping(address, state_part(state, "ping"))


@provides
def has_kubelet(joined: Joined, found: Leftovers | None) -> HasKubelet:
    return HasKubelet(joined or bool(found and found.kubelet_conf))


@provides
def membership(
    host: Host,
    run: Run,
    found: Leftovers,
    joined: Joined,
    nodes: Callable[[], Sequence[Node]],
    info: Callable[[], ClusterInfo],
    readiness: Callable[[], Readiness],
) -> Membership:
    """A host with nothing left on it is clean, whatever the cluster knows."""
    if found.kubelet_conf is None and found.ca is None:
        return Membership()
    nodes()  # without them, `joined` says nothing
    return Membership(info().ca, run.node_name(host) or host, joined, readiness().now)

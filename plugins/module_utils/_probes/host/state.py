# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The state of a host, read in parts that run side by side and fail alone."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Dict, Optional, Tuple

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..join.model import Endpoint
from .clock import Clock, read_clock
from .control_plane import ControlPlaneFiles, read_control_plane_files
from .firewall import Firewall, read_firewall
from .leftovers import Leftovers, read_leftovers
from .listeners import Listener, read_listeners
from .packages import PackageQuestion, Packages, read_packages
from .port_probes import PortResult, probe_ports
from .reach import Lookup, answers_ping, look_up
from .storage import Volume, read_volumes
from .system import Identity, System, read_identity, read_resolvers, read_sysctl_file, read_sysctls, read_system
from .tree import Tree


@dataclass(frozen=True)
class StateQuestion:
    parts: Tuple[str, ...] = ()
    """The fields of HostState to read."""
    config_dir: str = ""
    cert_dir: str = ""
    modules: Tuple[str, ...] = ()
    directories: Tuple[str, ...] = ()
    ports: Tuple[int, ...] = ()
    resolver_files: Tuple[str, ...] = ()
    api: Optional[Endpoint] = None
    packages: Optional[PackageQuestion] = None
    needed_files: Tuple[str, ...] = ()
    kubelets: Tuple[str, ...] = ()
    own_name: str = ""
    pinged: str = ""
    sysctl_file: str = ""


@dataclass(frozen=True)
class HostState:
    """A part is None if it was not asked for, or could not be read; `unread` then says why."""

    system: Optional[System] = None
    sysctls: Optional[Dict[str, str]] = None
    identity: Optional[Identity] = None
    volumes: Optional[Dict[str, Volume]] = None
    leftovers: Optional[Leftovers] = None
    listeners: Optional[Tuple[Listener, ...]] = None
    resolvers: Optional[Dict[str, Tuple[str, ...]]] = None
    clock: Optional[Clock] = None
    packages: Optional[Packages] = None
    files: Optional[ControlPlaneFiles] = None
    port_probes: Optional[Dict[str, PortResult]] = None
    own_name: Optional[Lookup] = None
    ping: Optional[bool] = None
    sysctl_file: Optional[Tuple[str, ...]] = None
    firewall: Optional[Firewall] = None
    unread: Dict[str, str] = field(default_factory=dict)


def read_state(tree: Tree, question: StateQuestion, timeout: float) -> HostState:
    readers: dict[str, Callable[[], object]] = {
        "system": lambda: read_system(tree, question.modules, timeout),
        "sysctls": lambda: read_sysctls(tree),
        "identity": lambda: read_identity(tree),
        "volumes": lambda: read_volumes(tree, question.directories),
        "leftovers": lambda: read_leftovers(tree, question.config_dir, question.cert_dir),
        "listeners": lambda: read_listeners(tree, question.ports),
        "resolvers": lambda: read_resolvers(tree, question.resolver_files),
        "clock": lambda: question.api and read_clock(question.api, timeout),
        "packages": lambda: question.packages and read_packages(tree, question.packages, timeout),
        "files": lambda: read_control_plane_files(tree, question.config_dir, question.cert_dir, question.needed_files),
        "port_probes": lambda: probe_ports(question.kubelets, timeout),
        "own_name": lambda: look_up(tree, question.own_name, timeout) if question.own_name else None,
        "ping": lambda: answers_ping(question.pinged, timeout) if question.pinged else None,
        "sysctl_file": lambda: read_sysctl_file(tree, question.sysctl_file) if question.sysctl_file else (),
        "firewall": lambda: read_firewall(tree, timeout),
    }

    def read(part: str) -> object:
        try:
            return readers[part]()
        except OSError as error:
            return ": ".join(str(each) for each in (error.filename, error.strerror or error) if each)
        except Exception as error:  # noqa: BLE001 - a parser's message may quote a line that holds a password
            return f"what was read is malformed ({type(error).__name__})"

    late = f"no answer within {spoken(timeout)}"
    parts = dict(zip(question.parts, side_by_side(read, question.parts, timeout=timeout + 1, late=lambda _part: late)))
    unread = {name: part for name, part in parts.items() if isinstance(part, str)}
    return HostState(**{name: part for name, part in parts.items() if name not in unread}, unread=unread)  # type: ignore[arg-type]

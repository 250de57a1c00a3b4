# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cluster before a scale-out, read once and reduced to what the checks need."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Dict, Optional, Tuple

from .._core.concurrency import side_by_side
from .._core.durations import spoken
from .api import Api, ApiError, Failure
from .control_plane import ControllerManager, read_api_servers, read_controller_manager
from .daemonsets import DaemonSet, read_daemonsets
from .ipam import Ipam, read_ipam
from .nodes import Node, read_nodes
from .settings import LiveSettings, Readiness, read_live_settings, read_readiness
from .tokens import (
    ClusterInfo,
    Signatures,
    Token,
    TokenState,
    read_cluster_info,
    read_denied,
    read_signatures,
    read_token,
)

PATIENCE = 6
"""How many times the timeout of one request the whole reading may take."""


@dataclass(frozen=True)
class ClusterQuestion:
    tokens: Tuple[Token, ...] = ()
    parts: Tuple[str, ...] = ()
    """The fields of ClusterState to read; all of them if empty."""


@dataclass(frozen=True)
class ClusterState:
    """A part that could not be read is empty, and its name is in `unread`."""

    api_servers: Tuple[str, ...] = ()
    nodes: Tuple[Node, ...] = ()
    daemonsets: Tuple[DaemonSet, ...] = ()
    cluster_info: ClusterInfo = ClusterInfo()  # noqa: RUF009 - frozen
    tokens: Tuple[TokenState, ...] = ()
    """In the order of the question."""
    denied: Tuple[str, ...] = ()
    signatures: Signatures = Signatures()  # noqa: RUF009 - frozen
    controller_manager: Optional[ControllerManager] = None
    readiness: Readiness = Readiness()  # noqa: RUF009 - frozen
    settings: LiveSettings = field(default_factory=LiveSettings)
    ipam: Ipam = Ipam()  # noqa: RUF009 - frozen
    unread: Dict[str, Failure] = field(default_factory=dict)


def read_cluster(api: Api, question: ClusterQuestion) -> ClusterState:
    """Raises only if the API does not answer at all."""
    api.get("/api")  # unlike /version, it is closed to anonymous users
    readers: dict[str, Callable[[Api], object]] = {
        "api_servers": read_api_servers,
        "nodes": read_nodes,
        "daemonsets": read_daemonsets,
        "cluster_info": read_cluster_info,
        "tokens": lambda api: tuple(read_token(api, token) for token in question.tokens),
        "denied": read_denied,
        "signatures": read_signatures,
        "controller_manager": read_controller_manager,
        "readiness": read_readiness,
        "settings": read_live_settings,
        "ipam": read_ipam,
    }

    def read(part: str) -> object:
        try:
            return readers[part](api)
        except ApiError as error:
            return error.failure

    names, limit = question.parts or tuple(readers), PATIENCE * api.timeout
    late = Failure("timeout", f"the API server had not finished answering after {spoken(limit)}")
    parts = dict(zip(names, side_by_side(read, names, timeout=limit, late=lambda _part: late)))
    unread = {name: part for name, part in parts.items() if isinstance(part, Failure)}
    return ClusterState(**{name: part for name, part in parts.items() if name not in unread}, unread=unread)  # type: ignore[arg-type]

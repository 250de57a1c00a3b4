# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the gate of `remove_node` notes for the check after remove-node.yml."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from ...module_utils._core.findings import Finding
from ...module_utils._kube.removal.model import Workload


@dataclass(frozen=True)
class RemovedHost:
    host: str
    node: str
    member: Optional[str] = ""  # noqa: UP045 - from_plain reads it
    """The id of its etcd member. Empty if it has none, and None if that is not known."""


@dataclass(frozen=True)
class Displaced:
    workload: Workload
    elsewhere: int
    """Its Ready pods on the other nodes."""
    hosts: tuple[str, ...]
    """For each of its pods that must come back, the host that it ran on."""


@dataclass(frozen=True)
class RemovalRecord:
    hosts: tuple[RemovedHost, ...]
    workloads: Optional[tuple[Displaced, ...]]  # noqa: UP045
    """None if they could not be read."""
    findings: tuple[Finding, ...] = ()
    dropped: tuple[str, ...] = ()
    """The hosts that did not pass, and so stay."""

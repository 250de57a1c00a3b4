# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The versions that a new host will be given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

RUNTIME_OF = {"cri-o": "crio"}
"""Where a Node calls its runtime otherwise than container_manager does."""


@dataclass(frozen=True)
class Pins:
    """An empty version is one that is not set, or could not be worked out."""

    kube_version: str = ""
    kube_version_pinned: bool = True
    """False where kube_version is kubespray's default, and so follows the checkout."""
    spelling: str = ""
    """What this kubespray wants before kube_version: a v, or nothing."""
    installs_kubernetes: bool = False
    """Whether kubeadm and kubelet will be replaced by those of kube_version."""
    runtime: str = ""
    """As in container_manager: containerd, crio or docker."""
    runtime_version: str = ""
    runtime_static: bool = False
    """Whether the runtime to be installed is a static build, which needs no glibc."""
    installs_runtime: bool = False
    network_plugin: str = ""
    network_plugin_version: str = ""
    fail_cgroup_v1: bool = True
    ignored_preflight_errors: Tuple[str, ...] = ()

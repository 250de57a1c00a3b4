# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The labels and taints that a new host's Node will have."""

from __future__ import annotations

from ...module_utils._kube.daemonsets import Taint
from .kubespray.variables import HostVariables

_GPU = "nvidia.com/gpu"


def given_labels(host: str, variables: HostVariables) -> dict[str, str]:
    """Those that kubespray sets. It passes over a node_labels that is not a mapping."""
    labels = variables.node_labels
    given = {str(key): str(value) for key, value in labels.items()} if isinstance(labels, dict) else {}
    return ({_GPU: "true"} if _has_gpu(host, variables) else {}) | given


def own_labels(node_name: str, architecture: str) -> dict[str, str]:
    """Those that the kubelet sets."""
    labels = {"kubernetes.io/hostname": node_name}
    for prefix in ("kubernetes.io", "beta.kubernetes.io"):
        labels |= {f"{prefix}/os": "linux", f"{prefix}/arch": architecture}
    return labels


def given_taints(host: str, variables: HostVariables) -> tuple[Taint, ...]:
    """Kubespray hands a list node_taints to `kubectl taint`, where a trailing minus removes one."""
    written = variables.node_taints
    texts = [str(each) for each in written] if isinstance(written, list) else []
    taints = [Taint(_GPU, "", "NoSchedule")] if _has_gpu(host, variables) else []
    for text in texts:
        pair, _colon, effect = text.partition(":")
        key, _equals, value = pair.partition("=")
        taints += [] if text.endswith("-") else [Taint(key, value, effect)]
    return tuple(taints)


def _has_gpu(host: str, variables: HostVariables) -> bool:
    return variables.nvidia_accelerator_enabled and host in (variables.nvidia_gpu_nodes or ())

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The versions that kubespray will install."""

from __future__ import annotations

from ....module_utils._core.pins import Pins
from .checkout import Kubespray
from .variables import HostVariables


def pins_for(variables: HostVariables, kubespray: Kubespray, *, pinned: bool) -> Pins:
    runtime, plugin = variables.container_manager, variables.kube_network_plugin
    return Pins(
        kube_version=variables.version_of("kube_version"),
        kube_version_pinned=pinned,
        spelling="v" if str(variables.attempt("kube_version_min_required")).startswith("v") else "",
        installs_kubernetes=True,
        runtime=runtime,
        runtime_version=variables.version_of(f"{runtime}_version"),
        runtime_static=runtime == "containerd" and variables.containerd_static_binary,
        installs_runtime=variables.installs_runtime,
        network_plugin=plugin,
        network_plugin_version=variables.version_of(f"{plugin.replace('-', '_')}_version"),
        fail_cgroup_v1=variables.kubelet_fail_cgroup_v1,
        ignored_preflight_errors=ignored_preflight_errors(variables, kubespray),
    )


def ignored_preflight_errors(variables: HostVariables, kubespray: Kubespray) -> tuple[str, ...]:
    if "preflight" in (variables.kubeadm_join_phases_skip or ()):
        return ("all",)
    if kubespray.features.retries_without_preflight:
        return ("all",)  # the second attempt to join
    ignored = variables.kubeadm_ignore_preflight_errors or []
    return tuple(str(name).lower() for name in (ignored if isinstance(ignored, list) else str(ignored).split(",")))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The versions that kubespray will install."""

from __future__ import annotations

from ....module_utils._core.pins import Pins
from ..._ansible.variables import Failure, Variables, flag
from .checkout import Kubespray


def pins_for(variables: Variables, kubespray: Kubespray, *, pinned: bool) -> Pins:
    runtime, plugin = variables.get("container_manager"), str(variables.get("kube_network_plugin", ""))
    return Pins(
        kube_version=version_of(variables, "kube_version"),
        kube_version_pinned=pinned,
        spelling="v" if str(variables.attempt("kube_version_min_required")).startswith("v") else "",
        installs_kubernetes=True,
        runtime=runtime,
        runtime_version=version_of(variables, f"{runtime}_version"),
        runtime_static=runtime == "containerd" and bool(variables.get("containerd_static_binary")),
        installs_runtime=bool(variables.get("deploy_container_engine", True)),
        network_plugin=plugin,
        network_plugin_version=version_of(variables, f"{plugin.replace('-', '_')}_version"),
        fail_cgroup_v1=flag(variables.get("kubelet_fail_cgroup_v1", True)),
        ignored_preflight_errors=ignored_preflight_errors(variables, kubespray),
    )


def ignored_preflight_errors(variables: Variables, kubespray: Kubespray) -> tuple[str, ...]:
    if "--ignore-preflight-errors=all" in kubespray.text("kubernetes/kubeadm/tasks/main.yml"):
        return ("all",)  # the second attempt to join
    ignored = variables.optional("kubeadm_ignore_preflight_errors") or []
    return tuple(str(name).lower() for name in (ignored if isinstance(ignored, list) else str(ignored).split(",")))


def version_of(variables: Variables, name: str) -> str:
    """The version that was meant, with no leading v. A YAML float may have lost a zero, so it means nothing."""
    value = variables.attempt(name)
    if value is None or isinstance(value, Failure) or (name == "kube_version" and isinstance(value, float)):
        return ""
    return str(value).strip().lstrip("vV")

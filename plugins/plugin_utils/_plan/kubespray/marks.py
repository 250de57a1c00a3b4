# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What tells that an inventory was written for kubespray, where there is no kubespray to ask."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ..._ansible.dynamic_groups import OLD_NAMES
from ..._ansible.variables import Variables
from ..extras import FILES, IMAGES

_GROUPS = ("k8s_cluster", OLD_NAMES["k8s_cluster"], "calico_rr")
_SETTINGS = (
    *("kube_network_plugin", "container_manager", "etcd_deployment_type", "kube_pods_subnet", "kube_proxy_mode"),
    *("dns_mode", "resolvconf_mode", "enable_nodelocaldns", "upstream_dns_servers", "kubeconfig_localhost"),
    *("loadbalancer_apiserver", "loadbalancer_apiserver_localhost", "loadbalancer_apiserver_port"),
    *("download_run_once", "download_localhost", "skip_downloads", "unsafe_show_logs"),
)
# Of artifacts. A site that lists its artifacts for us may use such names for itself.
_SOURCES = ("dl_k8s_io_url", "github_url", "files_repo", "containerd_registries_mirrors", "local_release_dir")
_SOURCE_ENDINGS = ("_download_url", "_image_repo")
# Other roles use these too.
_FAMILIES = ("calico_", "cilium_", "flannel_", "containerd_", "crio_", "etcd_", "nodelocaldns_", "coredns_")


@dataclass(frozen=True)
class Marks:
    sure: tuple[str, ...] = ()
    """Names that only kubespray reads."""
    likely: tuple[str, ...] = ()


def marks_of_kubespray(variables: Variables, groups: Collection[str]) -> Marks:
    names = sorted(map(str, variables.raw))
    sources = [name for name in names if name in _SOURCES or name.endswith(_SOURCE_ENDINGS)]
    lists_artifacts = FILES in variables or IMAGES in variables
    sure = [name for name in _SETTINGS if name in variables] + ([] if lists_artifacts else sources)
    likely = [name for name in names if name.startswith(_FAMILIES) and name not in (*sure, *sources)]
    return Marks((*sure, *(f"group {name}" for name in _GROUPS if name in groups)), tuple(likely))

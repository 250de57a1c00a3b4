# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What tells that an inventory was written for kubespray, where there is no kubespray to ask."""

from __future__ import annotations

from collections.abc import Collection

from .._ansible.variables import Variables
from .._plan.extras import FILES, IMAGES

GROUPS = ("k8s_cluster", "k8s-cluster", "calico_rr")
SETTINGS = (
    "kube_network_plugin",
    "container_manager",
    "etcd_deployment_type",
    "kube_pods_subnet",
    "kube_proxy_mode",
    "dns_mode",
    "resolvconf_mode",
    "enable_nodelocaldns",
    "loadbalancer_apiserver",
    "loadbalancer_apiserver_localhost",
    "loadbalancer_apiserver_port",
    "download_run_once",
    "download_localhost",
    "skip_downloads",
    "kubeconfig_localhost",
    "unsafe_show_logs",
)
SOURCES = (
    "dl_k8s_io_url",
    "github_url",
    "kube_image_repo",
    "docker_image_repo",
    "quay_image_repo",
    "kubelet_download_url",
    "kubeadm_download_url",
    "containerd_download_url",
    "containerd_registries_mirrors",
    "local_release_dir",
)
"""Of artifacts. A site that lists its artifacts for us may use these names for itself."""


def marks_of_kubespray(variables: Variables, groups: Collection[str]) -> list[str]:
    lists_artifacts = FILES in variables or IMAGES in variables
    names = [name for name in (*SETTINGS, *(() if lists_artifacts else SOURCES)) if name in variables]
    return [*names, *(f"group {name}" for name in GROUPS if name in groups)]

"""Ansible inventories of lab hosts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from tests.lab.hosts import downloads, images, mirror, network, programs, tree
from tests.lab.hosts.host import Host

_CHECKSUM_VARIABLES = {
    "cni_binary_checksum": downloads.CNI,
    "crictl_binary_checksum": downloads.CRICTL,
    "etcd_binary_checksum": downloads.ETCD,
    "nerdctl_archive_checksum": downloads.NERDCTL,
    "runc_binary_checksum": downloads.RUNC,
}


def write(
    directory: Path, control_planes: Sequence[Host], workers: Sequence[Host], variables: Mapping[str, object]
) -> None:
    hosts = (*control_planes, *workers)
    groups = {
        "all": {"hosts": {host.name: {"ansible_host": host.address} for host in hosts}},
        "kube_control_plane": {"hosts": {host.name: {} for host in control_planes}},
        "etcd": {"hosts": {host.name: {} for host in control_planes}},
        "kube_node": {"hosts": {host.name: {} for host in hosts}},
    }
    documents = {"hosts.yml": groups, "group_vars/all/lab.yml": dict(variables)}
    tree.write(directory, {name: yaml.safe_dump(data, sort_keys=False) for name, data in documents.items()})


def containerd_variables(source: mirror.Mirror, major: int = programs.DEFAULT_CONTAINERD) -> dict[str, object]:
    return {
        "containerd_version": programs.containerd_version(major),
        "containerd_archive_checksum": downloads.checksum(source.files, downloads.containerd_path(major)),
        **(yaml.safe_load((tree.FILES / "kubespray_containerd_1.yml").read_text()) if major == 1 else {}),
    }


def kubespray_variables(source: mirror.Mirror) -> dict[str, object]:
    """What an offline site sets, with checksums as well, because the programs are not upstream's builds."""
    registry_url = f"http://{mirror.REGISTRY}"
    variables: dict[str, object] = {
        "github_url": f"{mirror.FILES_URL}/github",
        "dl_k8s_io_url": f"{mirror.FILES_URL}/k8s",
        "kube_image_repo": mirror.REGISTRY,
        "docker_image_repo": mirror.REGISTRY,
        "containerd_registries_mirrors": [
            {
                "prefix": mirror.REGISTRY,
                "server": registry_url,
                "mirrors": [{"host": registry_url, "capabilities": ["pull", "resolve"]}],
            }
        ],
        "kube_pods_subnet": network.POD_NETWORK,
        "kube_service_addresses": network.SERVICE_NETWORK,
        "cni_version": programs.CNI_VERSION,
        **containerd_variables(source),
        "coredns_version": programs.COREDNS_VERSION,
        "crictl_version": downloads.CRICTL_VERSION,
        "etcd_version": programs.ETCD_VERSION,
        "nerdctl_version": downloads.NERDCTL_VERSION,
        "runc_version": programs.RUNC_VERSION,
        "haproxy_image_tag": images.TAG,
        "nginx_image_tag": images.TAG,
        **{name: downloads.checksum(source.files, path) for name, path in _CHECKSUM_VARIABLES.items()},
        **yaml.safe_load((tree.FILES / "kubespray.yml").read_text()),
    }
    for program in downloads.KUBERNETES_PROGRAMS:
        variables[f"lab_{program}_checksums"] = {
            version: downloads.checksum(source.files, downloads.kubernetes_path(program, version))
            for version in source.versions
        }
        # For a version that the mirror lacks, kubespray behaves as it would without this variable.
        variables[f"{program}_binary_checksum"] = (
            f"{{{{ lab_{program}_checksums[kube_version] | default({program}_checksums[image_arch][kube_version]) }}}}"
        )
    return variables

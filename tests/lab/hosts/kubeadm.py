"""A cluster made by hand, as kubeadm's manual describes: install from the mirror, init, join."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from enum import Enum

import yaml

from tests.lab.hosts import downloads, images, mirror, network, tree
from tests.lab.hosts.host import Host

API_ENDPOINT = f"{network.address(network.CONTROL_PLANES['cp1'])}:6443"
_API_VERSION = "kubeadm.k8s.io/v1beta4"
_CONFIG = "/etc/kubernetes/kubeadm.yml"
# These judge the machine's kernel and size, which the lab cannot change.
_IGNORED_CHECKS = "--ignore-preflight-errors=SystemVerification,NumCPU,Mem"


class Part(Enum):
    """What a host needs before it can join."""

    CONTAINERD = "containerd"
    KUBELET = "kubelet"
    KUBEADM = "kubeadm"
    CNI_PLUGINS = "cni-plugins"
    CNI_CONFIG = "cni-config"


def prepare(host: Host, version: str, without: Collection[Part] = ()) -> None:
    def fetch(path: str) -> str:
        return f"curl -fsS {mirror.FILES_URL}/{path}"

    def install(path: str, name: str) -> str:
        return f"{fetch(path)} -o /usr/local/bin/{name}; chmod 755 /usr/local/bin/{name}"

    def install_kubernetes(name: str) -> str:
        return install(downloads.kubernetes_path(name, version), name)

    def write(name: str, path: str) -> None:
        host.write(path, (tree.FILES / "node" / name).read_text())

    host.run("sysctl net.ipv4.ip_forward=1")
    if Part.CNI_PLUGINS not in without:
        host.run(f"mkdir -p /opt/cni/bin; {fetch(downloads.CNI)} | tar -xzC /opt/cni/bin")
    if Part.CONTAINERD not in without:
        write("containerd.toml", "/etc/containerd/config.toml")
        if Part.CNI_CONFIG in without:
            host.run("sed -i s,/etc/cni/net.d,/etc/cni/elsewhere, /etc/containerd/config.toml")
        write("containerd.service", "/etc/systemd/system/containerd.service")
        write("registry.toml", f"/etc/containerd/certs.d/{mirror.REGISTRY}/hosts.toml")
        host.run(f"{fetch(downloads.containerd_path())} | tar -xzC /usr/local; {install(downloads.RUNC, 'runc')}")
        host.run("systemctl enable --now containerd")
    if Part.KUBELET not in without:
        write("kubelet.service", "/etc/systemd/system/kubelet.service")
        host.run(f"{install_kubernetes('kubelet')}; systemctl enable kubelet")
    if Part.KUBEADM not in without:
        host.run(f"{install_kubernetes('kubeadm')}; {install_kubernetes('kubectl')}")


def init(host: Host, version: str) -> None:
    cluster = {
        "apiVersion": _API_VERSION,
        "kind": "ClusterConfiguration",
        "kubernetesVersion": f"v{version}",
        "controlPlaneEndpoint": API_ENDPOINT,
        "imageRepository": mirror.REGISTRY,
        "networking": {"podSubnet": network.POD_NETWORK, "serviceSubnet": network.SERVICE_NETWORK},
        "dns": {"imageRepository": f"{mirror.REGISTRY}/coredns", "imageTag": images.COREDNS_TAG},
        "etcd": {"local": {"imageTag": images.ETCD_TAG}},
    }
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        # Root may lack CAP_SYS_RESOURCE.
        "oomScoreAdj": 0,
        # The disk is the machine's, and how full it is says nothing about a host.
        "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
        "imageGCHighThresholdPercent": 100,
    }
    proxy = {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        # The size of the conntrack table is kernel-wide.
        "conntrack": {"maxPerCore": 0, "min": 0},
    }
    prepare(host, version)
    host.write(_CONFIG, yaml.safe_dump_all([cluster, kubelet, proxy]))
    host.run(f"kubeadm init --config {_CONFIG} {_IGNORED_CHECKS}", timeout=300)
    host.run("install -D -m 600 /etc/kubernetes/admin.conf /root/.kube/config")
    host.run("kubectl replace --filename -", stdin=(tree.FILES / "coredns.yml").read_text())


def join_command(host: Host, token: str, patience: int, taints: Sequence[Mapping[str, str]]) -> str:
    """Write the configuration, and return the command that joins with it."""
    discovery = {"apiServerEndpoint": API_ENDPOINT, "token": token, "unsafeSkipCAVerification": True}
    configuration = {
        "apiVersion": _API_VERSION,
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": discovery},
        "nodeRegistration": {"taints": list(taints)},
        "timeouts": dict.fromkeys(("discovery", "kubeletHealthCheck", "tlsBootstrap"), f"{patience}s"),
    }
    host.write(_CONFIG, yaml.safe_dump(configuration))
    return f"kubeadm join --config {_CONFIG} {_IGNORED_CHECKS}"

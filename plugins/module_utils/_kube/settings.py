# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The settings that a cluster runs with, as far as a new node depends on them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from typing import Dict, Iterable, Tuple

from .api import Api, ApiError
from .control_plane import read_flags
from .pods import pod_from

_SYSTEM = "/api/v1/namespaces/kube-system"
_DEFAULT_MASKS = {4: 24, 6: 64}


@dataclass(frozen=True)
class NodeRanges:
    """A network that is cut into one range for each node."""

    network: str
    prefix: int


@dataclass(frozen=True)
class LiveSettings:
    """What the cluster does not tell is empty."""

    pod_subnets: Tuple[str, ...] = ()
    service_subnets: Tuple[str, ...] = ()
    dns_domain: str = ""
    dns_addresses: Tuple[str, ...] = ()
    dns_is_down: bool = False
    """Whether there are DNS pods, and none is Ready."""
    node_ranges: Tuple[NodeRanges, ...] = ()
    """Those that the controller manager hands out."""
    kubelets_by_name: bool = False
    """Whether the API server prefers a Node's host name to its address."""
    cgroup_driver: str = ""
    resolver_file: str = ""
    client_ca_file: str = ""
    eviction: Dict[str, str] = field(default_factory=dict)
    merges_eviction: bool = False
    kube_proxy_server: str = ""
    has_kube_proxy_config: bool = True


@dataclass(frozen=True)
class Readiness:
    now: float = 0
    failing: Tuple[str, ...] = ()
    """The API server's own checks that fail."""


def read_readiness(api: Api) -> Readiness:
    try:
        api.text("/readyz")
    except ApiError as error:
        if error.cause != "server_error":
            raise
        return Readiness(api.now(), tuple(re.findall(r"\[-\](\S+)", error.message)) or ("readyz",))
    return Readiness(api.now())


def read_live_settings(api: Api) -> LiveSettings:
    cluster = config_map(api, "kubeadm-config").get("ClusterConfiguration", "")
    kubelet = config_map(api, "kubelet-config").get("kubelet", "")
    kube_proxy = config_map(api, "kube-proxy")
    pods = _value(cluster, "podSubnet")
    # A manifest may have been edited by hand, so a visible pod's flags count for more than kubeadm's record.
    manager = read_flags(api, "controller-manager") or {
        "--allocate-node-cidrs": "true",
        "--cluster-cidr": pods,
        **_extra_arguments(cluster),
    }
    server = read_flags(api, "apiserver") or _extra_arguments(cluster)
    preferred = re.findall(r"Hostname|InternalIP", server.get("--kubelet-preferred-address-types", ""))
    services = api.items(f"{_SYSTEM}/services", labelSelector="k8s-app=kube-dns")
    dns_pods = [pod_from(item) for item in api.items(f"{_SYSTEM}/pods", labelSelector="k8s-app=kube-dns")]
    hard = re.search(r"^evictionHard:\n((?: .*\n?)+)", kubelet, re.MULTILINE)
    return LiveSettings(
        pod_subnets=_split(pods),
        service_subnets=_split(server.get("--service-cluster-ip-range") or _value(cluster, "serviceSubnet")),
        dns_domain=_value(cluster, "dnsDomain"),
        dns_addresses=tuple(address for each in services for address in each["spec"].get("clusterIPs", ())),
        dns_is_down=bool(dns_pods) and not any(pod.ready for pod in dns_pods),
        node_ranges=_node_ranges(manager),
        kubelets_by_name=preferred[:1] == ["Hostname"],
        cgroup_driver=_value(kubelet, "cgroupDriver"),
        resolver_file=_value(kubelet, "resolvConf"),
        client_ca_file=_value(kubelet, "clientCAFile"),
        eviction=dict(re.findall(r"""(\S+): *["']?([^\s"']+)""", hard[1])) if hard else {},
        merges_eviction=_value(kubelet, "mergeDefaultEvictionSettings") == "true",
        kube_proxy_server=_value(kube_proxy.get("kubeconfig.conf", ""), "server"),
        has_kube_proxy_config=bool(kube_proxy),
    )


def read_pod_subnets(api: Api) -> Tuple[str, ...]:
    return _split(_value(config_map(api, "kubeadm-config").get("ClusterConfiguration", ""), "podSubnet"))


def is_in_subnets(address: str, subnets: Iterable[str]) -> bool:
    return any(ip_address(address) in ip_network(each, strict=False) for each in subnets)


def config_map(api: Api, name: str) -> Dict[str, str]:
    """The data of one in kube-system; empty if there is none."""
    return dict((api.find(f"{_SYSTEM}/configmaps/{name}") or {}).get("data", {}))


def _value(document: str, key: str) -> str:
    """Hosts have no YAML parser. kubeadm writes one key to a line, and those that are read here occur once."""
    found = re.search(rf"""^ *{key}: *["']?([^\s"']*)""", document, re.MULTILINE)
    return found[1] if found else ""


def _extra_arguments(document: str) -> Dict[str, str]:
    """They are a mapping in v1beta3, and a list of names and values in v1beta4."""
    mapping = re.sub(r"- name: (\S+)\n *value:", r"\1:", document)
    return {f"--{name}": value for name, value in re.findall(r"""(?m)^ +(\w+-[\w-]+): *["']?([^\s"']*)""", mapping)}


def _node_ranges(flags: Dict[str, str]) -> Tuple[NodeRanges, ...]:
    if flags.get("--allocate-node-cidrs", "false").lower() == "false" or "Cloud" in flags.get(
        "--cidr-allocator-type", ""
    ):
        return ()

    def prefix(family: int) -> int:
        given = flags.get(f"--node-cidr-mask-size-ipv{family}") or flags.get("--node-cidr-mask-size")
        return int(given) if given and given.isdigit() else _DEFAULT_MASKS[family]

    return tuple(NodeRanges(each, prefix(6 if ":" in each else 4)) for each in _split(flags.get("--cluster-cidr", "")))


def _split(subnets: str) -> Tuple[str, ...]:
    return tuple(filter(None, subnets.split(",")))

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The address pools of the network plugins that keep their own: Calico and Cilium."""

from __future__ import annotations

import ipaddress
import json
from dataclasses import dataclass
from typing import Tuple

from .._core.tables import Table, list_at, strings_at, table_at
from .api import Api, ApiError, Object
from .settings import NodeRanges, config_map

_CALICO = "/apis/crd.projectcalico.org/v1"


@dataclass(frozen=True)
class CalicoPool:
    name: str
    network: str
    block_size: int
    claimed: int = 0
    """How many of its blocks belong to nodes."""
    for_pods: bool = True
    """Whether a pod that names no pool can get an address from it."""
    ipip_mode: str = ""
    vxlan_mode: str = ""
    node_selector: str = ""
    for_some_namespaces: bool = False


@dataclass(frozen=True)
class Ipam:
    calico_datastore: str = ""
    """`kdd` or `etcd`, as in kubespray; empty without Calico. The pools of the second cannot be seen."""
    calico_host_local: bool = False
    calico_pools: Tuple[CalicoPool, ...] = ()
    calico_borrows: bool = True
    """Whether a node without a block of its own may take addresses from another's."""
    cilium_ranges: Tuple[NodeRanges, ...] = ()
    cilium_identities: str = ""
    calico_families: Tuple[int, ...] = ()
    """The IP versions of which a pod needs an address to start. Empty where calico-config does not say."""


def read_ipam(api: Api) -> Ipam:
    calico, cilium = config_map(api, "calico-config"), config_map(api, "cilium-config")
    pools = _calico_objects(api, "ippools")
    affinities = _calico_objects(api, "blockaffinities") if pools else []
    blocks = {each["spec"]["cidr"] for each in affinities if each["spec"].get("deleted") != "true"}
    strict = pools and any(each["spec"].get("strictAffinity") for each in _calico_objects(api, "ipamconfigs"))
    in_kubernetes = "kdd" if calico or pools else ""
    request = _calico_request(calico.get("cni_network_config", ""))
    families = {4: request.get("assign_ipv4") != "false", 6: request.get("assign_ipv6") == "true"}
    named = {version: _named_pools(strings_at(request, f"ipv{version}_pools"), pools) for version in families}
    return Ipam(
        calico_datastore="etcd" if calico.get("etcd_endpoints") else in_kubernetes,
        calico_host_local=any("host-local" in value for value in calico.values()),
        calico_pools=tuple(_pool(each, blocks, named) for each in pools),
        calico_borrows=not strict,
        cilium_ranges=tuple(
            NodeRanges(network, int(cilium.get(f"cluster-pool-{family}-mask-size", default)))
            for family, default in (("ipv4", 24), ("ipv6", 120))
            if cilium.get("ipam") == "cluster-pool" and cilium.get(f"enable-{family}") != "false"
            for network in cilium.get(f"cluster-pool-{family}-cidr", "").replace(",", " ").split()
        ),
        cilium_identities=cilium.get("identity-allocation-mode", ""),
        calico_families=tuple(version for version, is_asked in families.items() if request and is_asked),
    )


def _calico_request(template: str) -> Table:
    """What the CNI plugin asks of calico-ipam for each pod. Calico's own manifest leaves a number to be filled in."""
    try:
        plugins = list_at(table_at(json.loads(template.replace("__CNI_MTU__", "0"))), "plugins")
    except ValueError:
        return {}
    return next((ipam for each in plugins if (ipam := table_at(each, "ipam")).get("type") == "calico-ipam"), {})


def _named_pools(entries: tuple[str, ...], pools: list[Object]) -> set[str] | None:
    """Each entry is a name or a network. Calico refuses the whole request if one is not that of an enabled pool."""
    enabled = [(each["metadata"]["name"], each["spec"]["cidr"]) for each in pools if not each["spec"].get("disabled")]
    names = {key: name for name, network in enabled for key in (name, _normal(network))}
    wanted = set(map(_normal, entries))
    if not wanted:
        return None
    return {names[key] for key in wanted} if wanted <= names.keys() else set()


def _normal(entry: str) -> str:
    try:
        return str(ipaddress.ip_network(entry, strict=False))
    except ValueError:
        return entry


def _calico_objects(api: Api, kind: str) -> list[Object]:
    try:
        return list(api.items(f"{_CALICO}/{kind}"))
    except ApiError as error:
        if error.cause == "not_found":
            return []
        raise


def _pool(item: Object, blocks: set[str], requested: dict[int, set[str] | None]) -> CalicoPool:
    """A request that names pools gets those and no others, whatever their mode and selectors."""
    name, spec = item["metadata"]["name"], item["spec"]
    network = ipaddress.ip_network(spec["cidr"], strict=False)
    named = requested[network.version]
    is_offered = spec.get("assignmentMode") != "Manual" if named is None else name in named
    selectors = {} if named else spec
    return CalicoPool(
        name=name,
        network=spec["cidr"],
        block_size=spec.get("blockSize") or network.max_prefixlen - 6,
        claimed=sum(ipaddress.ip_interface(block).ip in network for block in blocks),
        for_pods=is_offered and not spec.get("disabled") and "Workload" in (spec.get("allowedUses") or ("Workload",)),
        ipip_mode=spec.get("ipipMode", ""),
        vxlan_mode=spec.get("vxlanMode", ""),
        node_selector=selectors.get("nodeSelector", "").strip(),
        for_some_namespaces=selectors.get("namespaceSelector", "").strip() not in ("", "all()"),
    )

"""Small planned changes in each provider's format, and EKS Anywhere's objects for the loopback cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

Json = dict[str, Any]

SECRET = "hunter2-0f-the-bmc"
EKSA = "anywhere.eks.amazonaws.com"
AKS = "Microsoft.ContainerService/managedClusters"
AKS_ID = f"/subscriptions/0/resourceGroups/providers/providers/{AKS}/shop"
HEADER = "hostname,bmc_ip,bmc_username,bmc_password,mac,ip_address,netmask,gateway,nameservers,labels,disk"


def node_pool(**values: object) -> Json:
    size = {"cores": 2, "memory": 4, "storage": 30, "storage_type": "storage_insane", "rocket_storage": 0}
    return {"name": "web", "node_count": 3, **size, **values}


def plan(before: Sequence[Json], after: Sequence[Json] | None, constraint: str = ">= 2.0.3", **change: object) -> Json:
    sides = {"before": before, "after": after}
    values = {side: {"kubeconfig": SECRET, "node_pool": pools} for side, pools in sides.items()}
    resource = {
        "address": "gridscale_k8s.shop",
        "mode": "managed",
        "type": "gridscale_k8s",
        "change": {"actions": ["update"], **values, **change},
    }
    provider = {"name": "gridscale", **({"version_constraint": constraint} if constraint else {})}
    configuration = {"provider_config": {"gridscale": provider}}
    return {"format_version": "1.2", "resource_changes": [resource], "configuration": configuration}


def aks_show(*pools: str) -> Json:
    return {"name": "shop", "agentPoolProfiles": [{"name": name, "count": 3} for name in pools]}


def aks_cluster(*pools: str, **resource: object) -> Json:
    properties = {
        "agentPoolProfiles": aks_show(*pools)["agentPoolProfiles"],
        "windowsProfile": {"adminPassword": SECRET},
    }
    return {"type": AKS, "name": "[parameters('cluster')]", "properties": properties, **resource}


def aks_pool(name: str, **resource: object) -> Json:
    full_name = f"[format('{{0}}/{{1}}', parameters('cluster'), '{name}')]"
    return {"type": f"{AKS}/agentPools", "name": full_name, "properties": {"count": 3}, **resource}


def template(*resources: Json, **defaults: object) -> Json:
    declared = {name: {"type": "string", "defaultValue": value} for name, value in defaults.items()}
    return {"parameters": {"cluster": {"type": "string"}, **declared}, "resources": list(resources)}


def predicted(action: str, before: Sequence[str] | None = None, after: Sequence[str] | None = None) -> Json:
    """What what-if says of the cluster, which has these pools."""
    sides = {"before": before, "after": after}
    states = {side: None if pools is None else aks_cluster(*pools, name="shop") for side, pools in sides.items()}
    return {"resourceId": AKS_ID, "changeType": action, "delta": None, "unsupportedReason": None, **states}


def what_if(*changes: Json, **result: object) -> Json:
    return {"status": "Succeeded", "error": None, "changes": list(changes), "potentialChanges": None, **result}


def eksa_cluster(control_planes: int = 1, workers: Mapping[str, int] | None = None, **spec: object) -> list[Json]:
    """The Cluster first, then its datacenter and machine configurations."""

    def document(kind: str, name: str, content: Json) -> Json:
        return {"apiVersion": f"{EKSA}/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": content}

    groups = [
        {"name": name, "count": count, "machineGroupRef": {"name": "worker"}} for name, count in (workers or {}).items()
    ]
    cluster = {
        "kubernetesVersion": "1.30",
        "datacenterRef": {"kind": "TinkerbellDatacenterConfig", "name": "rack"},
        "controlPlaneConfiguration": {"count": control_planes, "machineGroupRef": {"name": "cp"}},
        "workerNodeGroupConfigurations": groups,
        **spec,
    }
    return [
        document("Cluster", "metal", cluster),
        document("TinkerbellDatacenterConfig", "rack", {"osImageURL": f"https://images.test/os.gz?sig={SECRET}"}),
        *(document("TinkerbellMachineConfig", kind, {"hardwareSelector": {"type": kind}}) for kind in ("cp", "worker")),
    ]


def csv_row(number: int, labels: str = "type=cp") -> str:
    network = f"02:00:00:00:00:0{number},192.0.2.{number},255.255.255.0,192.0.2.254,192.0.2.53|192.0.2.54"
    return f"node{number},198.51.100.{number},admin,{SECRET},{network},{labels},/dev/sda"


def hardware_csv(rows: int = 4, labels: str = "type=cp") -> str:
    return "\n".join((HEADER, *(csv_row(number, labels) for number in range(1, rows + 1)), ""))


def hardware(number: int, *, owned: bool = False) -> Json:
    labels = {"type": "cp", **({"v1alpha1.tinkerbell.org/ownerName": "metal-abcde"} if owned else {})}
    metadata = {"name": f"node{number}", "namespace": "eksa-system", "labels": labels}
    spec = {"userData": SECRET, "interfaces": [{"dhcp": {"mac": f"02:00:00:00:00:0{number}"}}]}
    return {"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata, "spec": spec}

"""Objects of Karpenter, Cluster API and EKS Anywhere as their controllers leave them, and CRDs that will hold them."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from typing import Any

Json = dict[str, Any]

CAPI = "cluster.x-k8s.io"
NAMESPACE = "default"
_WITHOUT_NAMESPACES = ("karpenter.sh", "crd.projectcalico.org")
GROUPS = {
    "NodeClaim": "karpenter.sh",
    "NodePool": "karpenter.sh",
    "Machine": CAPI,
    "MachinePool": CAPI,
    "MachineDeployment": CAPI,
    "KubeadmConfig": f"bootstrap.{CAPI}",
    "KubeadmControlPlane": f"controlplane.{CAPI}",
}


def definition(group: str, kind: str, version: str, plural: str = "") -> Json:
    """Status is a subresource, as upstream, so that writing it does not make a new generation."""
    plural, subresources = plural or f"{kind.lower()}s", {"status": dict[str, str]()}
    if kind in ("MachinePool", "MachineDeployment"):
        subresources["scale"] = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "schema": schema, "subresources": subresources}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Cluster" if group in _WITHOUT_NAMESPACES else "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [served],
        },
    }


def ago(minutes: float) -> str:
    return (datetime.now(timezone.utc) - timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


def condition(kind: str, status: str = "True", reason: str = "", message: str = "", minutes: float = 0) -> Json:
    return {"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": ago(minutes)}


def custom(api_version: str, kind: str, name: str, spec: Json, status: Json, **metadata: object) -> Json:
    scope = {} if api_version.startswith("karpenter.sh") else {"namespace": NAMESPACE}
    head = {"name": name, **scope, **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": head, "spec": spec, "status": status}


def node_claim(name: str, *conditions: Json) -> Json:
    """By default launched, and waiting for its Node."""
    conditions = conditions or (
        condition("Launched"),
        condition("Registered", "Unknown", "NodeNotFound", "Node not registered with cluster"),
    )
    status = {"providerID": "aws:///eu-west-1a/i-0abc", "conditions": list(conditions)}
    return custom("karpenter.sh/v1", "NodeClaim", name, {}, status, labels={"karpenter.sh/nodepool": "general"})


def node_pool(name: str, health: Json) -> Json:
    return custom("karpenter.sh/v1", "NodePool", name, {}, {"conditions": [health]})


def _bootstrapped(config: str, cluster: str) -> Json:
    return {"clusterName": cluster, "bootstrap": {"configRef": {"kind": "KubeadmConfig", "name": config}}}


def _provisioned(version: str) -> Json:
    if version == "v1beta1":
        return {"bootstrapReady": True, "infrastructureReady": True}
    return {"initialization": {"bootstrapDataSecretCreated": True, "infrastructureProvisioned": True}}


def machine(name: str, version: str = "v1beta2", *, cluster: str = "prod", **status: object) -> Json:
    """By default provisioned, and waiting for its Node. Its KubeadmConfig has its name."""
    spec = {**_bootstrapped(name, cluster), "providerID": f"tinkerbell://{name}"}
    labels = {f"{CAPI}/deployment-name": "md-0"}
    return custom(f"{CAPI}/{version}", "Machine", name, spec, _provisioned(version) | status, labels=labels)


def machine_pool(name: str, version: str = "v1beta2", *, replicas: int, joined: int) -> Json:
    """Like the real one, it claims that every replica is ready."""
    instances = [f"azure:///{name}/{number}" for number in range(replicas)]
    template = {"spec": _bootstrapped(name, "prod")}
    spec = {"clusterName": "prod", "replicas": replicas, "providerIDList": instances, "template": template}
    counts = {"replicas": replicas, "readyReplicas": replicas, "observedGeneration": 1}
    nodes = [{"kind": "Node", "name": f"{name}-{number}"} for number in range(joined)]
    return custom(
        f"{CAPI}/{version}", "MachinePool", name, spec, {**_provisioned(version), **counts, "nodeRefs": nodes}
    )


def machine_deployment(name: str, version: str = "v1beta2", *, cluster: str = "prod") -> Json:
    spec, status = {"clusterName": cluster, "replicas": 1}, {"replicas": 1, "observedGeneration": 1}
    return custom(f"{CAPI}/{version}", "MachineDeployment", name, spec, status)


def kubeadm_config(name: str, token: str, endpoint: str, version: str = "v1beta2") -> Json:
    spec = {"joinConfiguration": {"discovery": {"bootstrapToken": {"token": token, "apiServerEndpoint": endpoint}}}}
    return custom(f"bootstrap.{CAPI}/{version}", "KubeadmConfig", name, spec, {})


def eks_anywhere_cluster(name: str, **status: object) -> Json:
    spec = {"workerNodeGroupConfigurations": [{"name": "md-0", "count": 1}]}
    seen = {"observedGeneration": 1, "reconciledGeneration": 1}
    return custom("anywhere.eks.amazonaws.com/v1alpha1", "Cluster", name, spec, seen | status)

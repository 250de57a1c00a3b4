"""Kubernetes objects for the tests of a removal, on either test bed. Each takes its name as the label `app`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

Object = dict[str, Any]

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def pod_spec(*, image: str = "app:1", cpu: str = "", container: Object | None = None, **spec: object) -> Object:
    requests = {"resources": {"requests": {"cpu": cpu}}} if cpu else {}
    return {"containers": [{"name": "app", "image": image, **requests, **(container or {})}], **spec}


def pod(name: str, spec: Object, **metadata: object) -> Object:
    labelled = {"name": name, "labels": {"app": name}, **metadata}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": labelled, "spec": spec}


def controller(kind: str, name: str, spec: Object, replicas: int = 1) -> Object:
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    own: Object = {"selector": {"matchLabels": {"app": name}}, "template": template}
    own |= {} if kind == "DaemonSet" else {"replicas": replicas}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": own}


def deployment(name: str, spec: Object, replicas: int = 1) -> Object:
    return controller("Deployment", name, spec, replicas)


def job(name: str, **spec: object) -> Object:
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(restartPolicy="Never")}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": template, **spec}}


def budget(name: str, app: str, **spec: object) -> Object:
    own = {"selector": {"matchLabels": {"app": app}}, **spec}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": own}


def budgets_last(objects: Sequence[Object]) -> list[list[Object]]:
    """The objects in parts, each to be applied when the pods of the last one run.

    When a pod changes, Kubernetes recounts only one of the budgets that select it. A new budget is always counted.
    """
    budgets = [each for each in objects if each["kind"] == "PodDisruptionBudget"]
    return [part for part in ([each for each in objects if each not in budgets], budgets) if part]


def node_choice(key: str, *values: str, operator: str = "In") -> Object:
    requirement = {"key": key, "operator": operator, **({"values": list(values)} if values else {})}
    return {"nodeSelectorTerms": [{"matchExpressions": [requirement]}]}


def pod_term(app: str, topology: str = HOSTNAME, **more: object) -> Object:
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology, **more}


def apart(app: str, topology: str = HOSTNAME) -> Object:
    """An `affinity` that keeps a pod away from those of `app`."""
    return {"podAntiAffinity": {REQUIRED: [pod_term(app, topology)]}}


def volume(name: str, namespace: str, source: Mapping[str, object], choice: Object | None = None) -> list[Object]:
    """A PersistentVolume, and the claim of the same name that it is meant for."""
    both = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    own = {"capacity": {"storage": "1Gi"}, "claimRef": {"namespace": namespace, "name": name}, **source, **both}
    own |= {"nodeAffinity": {"required": choice}} if choice else {}
    claim = {"volumeName": name, "resources": {"requests": {"storage": "1Gi"}}, **both}
    return [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": own},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": claim},
    ]


def claiming(name: str) -> list[Object]:
    """A pod's `volumes`."""
    return [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]


def eviction_webhook(name: str, namespace: str, client: Object, failure_policy: str = "Fail") -> Object:
    """It is asked about each eviction in the namespace."""
    hook = {
        "name": f"{name}.scaleguard.test",
        "clientConfig": client,
        "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods/eviction"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": failure_policy,
        "timeoutSeconds": 2,
    }
    version, kind = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "webhooks": [hook]}

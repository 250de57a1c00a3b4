# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""DaemonSets, and which nodes they land on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Mapping, Tuple

from .api import Api, Object

NODE_NAME = "metadata.name"
"""The one field that a node selector can match. It stands among the labels here."""


@dataclass(frozen=True)
class Taint:
    key: str
    value: str = ""
    effect: str = ""

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"


@dataclass(frozen=True)
class Toleration:
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        return (
            self.effect in ("", taint.effect)
            and self.key in ("", taint.key)
            and (self.operator == "Exists" or self.value == taint.value)
        )


_ADDED = tuple(
    Toleration(f"node.kubernetes.io/{name}", "Exists", effect=effect)
    for effect, names in (
        ("NoExecute", ("not-ready", "unreachable")),
        ("NoSchedule", ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")),
    )
    for name in names
)
_NO_NETWORK = Toleration("node.kubernetes.io/network-unavailable", "Exists", effect="NoSchedule")


@dataclass(frozen=True)
class Requirement:
    key: str
    operator: str
    values: Tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("Gt", "Lt"):
            try:
                difference = int(value or "") - int(self.values[0])
            except ValueError:
                return False
            return difference > 0 if self.operator == "Gt" else difference < 0
        found = value in self.values if self.operator in ("In", "NotIn") else value is not None
        return found == (self.operator in ("In", "Exists"))


@dataclass(frozen=True)
class DaemonSet:
    namespace: str
    name: str
    images: Tuple[str, ...] = ()
    pulls_with_secret: bool = False
    critical: bool = False
    selector: Tuple[Requirement, ...] = ()
    affinity: Tuple[Tuple[Requirement, ...], ...] = ()
    """Terms, of which one must hold."""
    tolerations: Tuple[Toleration, ...] = ()
    """With those that the DaemonSet controller adds."""
    always_pulled: Tuple[str, ...] = ()
    """Those of `images` that the kubelet pulls at each start."""
    mounts_cni_directory: bool = False

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def system_agent(self) -> bool:
        return self.critical or self.namespace == "kube-system"

    def lands_on(self, name: str, labels: Mapping[str, str], taints: Iterable[Taint]) -> bool:
        known = {**labels, NODE_NAME: name}
        return (
            all(each.holds(known) for each in self.selector)
            and (not self.affinity or any(term and all(each.holds(known) for each in term) for term in self.affinity))
            and all(
                taint.effect == "PreferNoSchedule" or any(each.tolerates(taint) for each in self.tolerations)
                for taint in taints
            )
        )


def tolerations_of(spec: Object) -> Tuple[Toleration, ...]:
    return tuple(
        Toleration(each.get("key", ""), each.get("operator", "Equal"), each.get("value", ""), each.get("effect", ""))
        for each in spec.get("tolerations", ())
    )


def daemonset_from(item: Object, accounts_with_secrets: Iterable[Tuple[str, str]] = ()) -> DaemonSet:
    namespace, pod = item["metadata"]["namespace"], item["spec"]["template"]["spec"]
    account = pod.get("serviceAccountName", "default")
    required = pod.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution", {})
    containers = (*pod.get("initContainers", ()), *pod["containers"])
    given = tolerations_of(pod)
    return DaemonSet(
        namespace=namespace,
        name=item["metadata"]["name"],
        images=tuple(dict.fromkeys(each["image"] for each in containers if each.get("imagePullPolicy") != "Never")),
        pulls_with_secret=bool(pod.get("imagePullSecrets")) or (namespace, account) in accounts_with_secrets,
        critical=pod.get("priorityClassName") in ("system-node-critical", "system-cluster-critical"),
        selector=tuple(Requirement(key, "In", (value,)) for key, value in pod.get("nodeSelector", {}).items()),
        affinity=tuple(
            tuple(
                Requirement(each["key"], each["operator"], tuple(each.get("values", ())))
                for each in (*term.get("matchExpressions", ()), *term.get("matchFields", ()))
            )
            for term in required.get("nodeSelectorTerms", ())
        ),
        tolerations=(*given, *_ADDED, *([_NO_NETWORK] if pod.get("hostNetwork") else [])),
        always_pulled=tuple(each["image"] for each in containers if each.get("imagePullPolicy") == "Always"),
        mounts_cni_directory=any(
            each.get("hostPath", {}).get("path", "").rstrip("/") in ("/etc/cni", "/etc/cni/net.d")
            for each in pod.get("volumes", ())
        ),
    )


def read_daemonsets(api: Api) -> Tuple[DaemonSet, ...]:
    # A pod also gets the pull secrets of its service account.
    accounts = {
        (item["metadata"]["namespace"], item["metadata"]["name"])
        for item in api.items("/api/v1/serviceaccounts")
        if item.get("imagePullSecrets")
    }
    return tuple(daemonset_from(item, accounts) for item in api.items("/apis/apps/v1/daemonsets"))

"""A worker of the host lab that is to be removed, with workloads in a namespace of its own."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from tests.lab import workloads
from tests.lab.hosts import Host, Lab, mirror, wait_until
from tests.lab.workloads import Object

_ENDS_ON_SIGTERM = ["sh", "-c", "trap exit TERM; sleep 86400 & wait"]


def join_quickly(lab: Lab, host: Host) -> None:
    """By kubeadm, which takes seconds where scale.yml takes minutes. Such a node has no local API proxy."""
    host.run("mkdir -p /etc/kubernetes/ssl /lib/modules; ln -s ssl /etc/kubernetes/pki")
    lab.prepare(host)
    lab.join(host, patience=180)
    lab.wait_until_ready(host)


@dataclass
class Departure:
    lab: Lab
    host: Host
    spare: Host
    """The node that its pods may go to."""
    namespace: str
    variables: dict[str, object] = field(default_factory=dict)
    made: list[Object] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"scaleguard.test/{self.namespace}"

    def spec(self, *, container: Object | None = None, **spec: Any) -> Object:
        """Of a pod that runs only on the nodes with this departure's label."""
        own = {"command": _ENDS_ON_SIGTERM, **(container or {})}
        return workloads.pod_spec(image=mirror.BUSYBOX_IMAGE, container=own, nodeSelector={self.label: "yes"}, **spec)

    def deploy(self, *objects: Object, on: Host | None = None) -> None:
        """On the host, or on another node alone. Afterwards both the host and the spare are open to their pods."""
        self._open_only(on or self.host)
        if not self.made:
            self.lab.kubectl("create", "namespace", self.namespace)
            wait_until(lambda: self.get("serviceaccounts"), "the service account", interval=1)
        self.made += objects
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.lab.kubectl("apply", f"--namespace={self.namespace}", "--filename=-", stdin=listed)
        wanted = sum(each.get("spec", {}).get("replicas", each["kind"] in ("Pod", "DaemonSet")) for each in self.made)
        wait_until(lambda: self._has_started(wanted), f"the pods of {self.namespace}", 300, 2)
        self._open_only(self.host, self.spare)

    def close_spare(self) -> None:
        self._open_only(self.host)

    def offer(self, slots: int) -> Object:
        """Give both nodes that many of a resource, and return the container that asks for one."""
        patch = json.dumps({"status": {key: {self.label: str(slots)} for key in ("capacity", "allocatable")}})
        for host in (self.host, self.spare):
            self.lab.kubectl("patch", "node", host.name, "--subresource=status", f"--patch={patch}")
        return {"resources": {"limits": {self.label: "1"}}}

    def power_off(self) -> None:
        self.host.power_off()
        lost = ("wait", f"node/{self.host.name}", "--for=condition=Ready=Unknown", "--timeout=180s")
        self.lab.kubectl(*lost, timeout=200)

    def get(self, kind: str) -> list[Object]:
        return list(
            json.loads(self.lab.kubectl("get", kind, f"--namespace={self.namespace}", "-o=json").stdout)["items"]
        )

    def clear(self) -> None:
        if self.made:
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": self.made})
            options = ("--wait=false", "--ignore-not-found")
            self.lab.kubectl("delete", f"--namespace={self.namespace}", *options, "--filename=-", stdin=listed)
            self.lab.kubectl("delete", "namespace", self.namespace, *options)

    def _open_only(self, *hosts: Host) -> None:
        for host in (self.host, self.spare):
            self.lab.kubectl("label", "node", host.name, "--overwrite", self.label + ("=yes" if host in hosts else "-"))

    def _has_started(self, wanted: int) -> bool:
        pods = self.get("pods")
        probed = (pod for pod in pods if "readinessProbe" not in pod["spec"]["containers"][0])
        has_begun = all(pod["status"]["phase"] != "Pending" for pod in pods)
        return (
            len(pods) >= wanted and has_begun and all(is_ready(p) or p["status"]["phase"] != "Running" for p in probed)
        )


def is_ready(pod: Object) -> bool:
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", ())}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]

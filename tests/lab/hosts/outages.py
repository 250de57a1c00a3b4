"""Parts of a cluster with three control planes that are out of order. Unlike a host's fault, one affects every test."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import Enum

from tests.lab.hosts.lab import Lab
from tests.lab.process import wait_until

_MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"


class Outage(Enum):
    NONE = "nothing"
    FIRST_HOST = "cp1"
    SECOND_HOST = "cp2"
    FIRST_ETCD = "etcd on cp1"
    FIRST_API = "the API server on cp1"
    ACTIVE_BALANCER = "lb1"


@contextmanager
def during(lab: Lab, outage: Outage) -> Iterator[None]:
    """The block starts when the rest of the cluster has noticed, and ends when all is well again."""
    if outage is Outage.NONE:
        yield
        return
    # Both of kubespray's DNS pods may be on the host that dies.
    lab.kubectl("--namespace=kube-system", "scale", "deployment/coredns", "--replicas=4")
    wait_until(lambda: len(_nodes_with_dns(lab)) > 1, "cluster DNS on a second node", 120, 1)
    try:
        with _broken(lab, outage):
            wait_until(lambda: _is_ready(lab, "cp3"), "the cluster to go on", interval=1)
            if outage in (Outage.FIRST_HOST, Outage.SECOND_HOST):
                lost = ("wait", f"node/{outage.value}", "--for=condition=Ready=Unknown", "--timeout=180s")
                lab.kubectl(*lost, timeout=200)
            yield
    finally:
        names = lab.cluster.shape.control_planes
        wait_until(lambda: all(_is_ready(lab, name) for name in names), "the control plane to recover", 300, 1)
        for host in lab.control_planes:
            lab.wait_until_ready(host)


def _broken(lab: Lab, outage: Outage) -> AbstractContextManager[None]:
    if outage is Outage.FIRST_ETCD:
        return _between(lab, "systemctl stop etcd", "systemctl start etcd")
    if outage is Outage.FIRST_API:
        stop = f"mv {_MANIFEST} /root; pkill -KILL -x kube-apiserver; sleep 5; pkill -KILL -x kube-apiserver || true"
        return _between(lab, stop, f"mv /root/kube-apiserver.yaml {_MANIFEST}")
    return lab.network.cut_off(lab.host(outage.value).number)


@contextmanager
def _between(lab: Lab, before: str, after: str) -> Iterator[None]:
    lab.control_plane.run(before)
    try:
        yield
    finally:
        lab.control_plane.run(after)


def _nodes_with_dns(lab: Lab) -> set[str]:
    names = "-o=jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].nodeName}"
    return set(
        lab.kubectl("--namespace=kube-system", "get", "endpointslices", "-l=k8s-app=kube-dns", names).stdout.split()
    )


def _is_ready(lab: Lab, name: str) -> bool:
    server = f"--server=https://{lab.host(name).address}:6443"
    return lab.kubectl(server, "get", "--raw=/readyz", "--request-timeout=5s", check=False).exit_code == 0

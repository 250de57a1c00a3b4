"""Inventories that are wrong in themselves, or wrong about the cluster."""

from tests.lab.hosts import inventory
from tests.lab.matrix.case import broken, odd
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


@broken("inventory.scope", "no_worker", alone=True)
def not_in_kube_node(new: Newcomer) -> None:
    """The host is in a group `workers`, and not in `kube_node`."""
    new.groups = ["workers"]


@broken("inventory.operation", "new_etcd", alone=True)
def new_etcd_member(new: Newcomer) -> None:
    """The new host is also in `etcd`."""
    new.groups.append("etcd")


@broken("inventory.groups", "bad_host_name", only_with_kubespray="the assertion is kubespray's own")
def name_invalid(new: Newcomer) -> None:
    """The host's name has a capital letter."""
    new.name = new.name.capitalize()


@broken("inventory.address", "not_on_host")
def ip_not_on_host(new: Newcomer) -> None:
    """`ip` is an address that the host does not have."""
    new.set(ip="192.0.2.7")


@broken("inventory.facts", "not_cached", alone=True, only_with_kubespray="the stand-in caches no facts")
def facts_not_cached(new: Newcomer) -> None:
    """The fact cache is empty, and the control plane is outside the limit."""
    new.invocation.cached_facts = False
    _declare_k8s_cluster(new)


@broken("inventory.settings", "refused", alone=True, only_with_kubespray="the assertion is kubespray's own")
def pod_subnet_differs(new: Newcomer) -> None:
    """`kube_pods_subnet` is not the cluster's, and has room for one node."""
    new.invocation.variables["kube_pods_subnet"] = "10.99.0.0/24"
    _declare_k8s_cluster(new)


@broken("cluster.settings", "cgroup_driver", only_with_kubespray="the stand-in sets no driver for containerd")
def cgroup_driver_differs(new: Newcomer) -> None:
    """`kubelet_cgroup_driver` is `cgroupfs`, where the cluster and the host's containerd 1.7 use systemd."""
    new.set(kubelet_cgroup_driver="cgroupfs", **inventory.containerd_variables(new.lab.mirror, 1))


@odd(host="tuned", party="tuned")
def cgroup_driver_from_runtime(new: Newcomer) -> None:
    """`kubelet_cgroup_driver` is `cgroupfs`, and containerd 2 tells the kubelet to use systemd."""
    new.set(kubelet_cgroup_driver="cgroupfs")


@broken("cluster.health", "no_kubectl", alone=True)
def first_control_plane_empty(new: Newcomer) -> None:
    """The control plane's `ansible_host` leads to a host that holds nothing of Kubernetes (preloaded)."""
    preload(new)
    blank = new.cleanup.enter_context(new.lab.new_host())
    new.invocation.control_plane_variables["ansible_host"] = blank.address


def _declare_k8s_cluster(new: Newcomer) -> None:
    # Where the inventory leaves this group to kubespray, it holds only the hosts inside the limit.
    new.invocation.groups["k8s_cluster"] = {"children": {"kube_control_plane": {}, "kube_node": {}}}

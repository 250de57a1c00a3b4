"""Three control planes with stacked etcd, which workers reach through kubespray's local proxy."""

from tests.lab.hosts import Outage, Shape
from tests.lab.matrix.case import broken, odd, on
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


def _list_second_first(new: Newcomer, group: str) -> None:
    new.invocation.groups[group] = {"hosts": {"cp2": {}, "cp1": {}, "cp3": {}}}


@on(Shape.LOCAL_PROXY)
@odd(party="three")
def local_haproxy(new: Newcomer) -> None:
    """The local proxy is haproxy (preloaded)."""
    preload(new)
    new.set(loadbalancer_apiserver_type="haproxy")


@on(Shape.LOCAL_PROXY)
@odd("network.api", "timeout", party="three")
def other_api_dropped(new: Newcomer) -> None:
    """A firewall drops what the host sends to the second API server (preloaded)."""
    preload(new)
    new.host.block_outgoing(6443, to=new.lab.host("cp2").address)


@on(Shape.LOCAL_PROXY)
@broken("network.api", "timeout")
def first_api_dropped(new: Newcomer) -> None:
    """A firewall drops what the host sends to the first API server, and the other two answer (preloaded)."""
    preload(new)
    new.host.block_outgoing(6443, to=new.lab.control_plane.address)


@on(Shape.LOCAL_PROXY)
@broken("network.kubelet", "dropped", party="three")
def kubelet_closed_to_third(new: Newcomer) -> None:
    """The host's firewall drops what the third control plane sends to the kubelet port (preloaded)."""
    preload(new)
    new.host.block_incoming(10250, source=new.lab.host("cp3").address)


@on(Shape.LOCAL_PROXY)
@odd()
def listed_in_other_order(new: Newcomer) -> None:
    """`kube_control_plane` starts with another host than the one that made the cluster (preloaded)."""
    preload(new)
    _list_second_first(new, "kube_control_plane")


@on(Shape.LOCAL_PROXY, Outage.FIRST_HOST)
@broken("cluster.health", "first_control_plane")
def first_dead(new: Newcomer) -> None:
    """The first control-plane host is dead (preloaded)."""
    preload(new)


@on(Shape.LOCAL_PROXY, Outage.FIRST_HOST)
@broken("network.api", "unreachable")
def first_dead_and_listed_second(new: Newcomer) -> None:
    """The first control-plane host is dead and is listed second, but `cluster-info` still names it (preloaded)."""
    preload(new)
    _list_second_first(new, "kube_control_plane")


@on(Shape.LOCAL_PROXY, Outage.SECOND_HOST)
@odd("network.api", "unreachable")
def other_dead(new: Newcomer) -> None:
    """The second control-plane host is dead, and its facts are in the cache (preloaded)."""
    preload(new)


@on(Shape.LOCAL_PROXY, Outage.SECOND_HOST)
@broken("inventory.facts", "not_cached")
def other_dead_and_not_cached(new: Newcomer) -> None:
    """The second control-plane host is dead, and the fact cache is empty (preloaded)."""
    preload(new)
    new.invocation.cached_facts = False


@on(Shape.LOCAL_PROXY, Outage.SECOND_HOST)
@odd("network.api", "unreachable")
def first_etcd_dead(new: Newcomer) -> None:
    """The first host of `etcd` is dead, and workers need no etcd certificate (preloaded)."""
    preload(new)
    _list_second_first(new, "etcd")


@on(Shape.LOCAL_PROXY, Outage.SECOND_HOST)
@broken("kubespray.rehearsal", "dead_delegate")
def first_etcd_dead_and_needed(new: Newcomer) -> None:
    """The first host of `etcd` is dead, and `cilium_deploy_additionally` has it sign certificates (preloaded)."""
    preload(new)
    _list_second_first(new, "etcd")
    new.invocation.variables["cilium_deploy_additionally"] = True


@on(Shape.LOCAL_PROXY, Outage.FIRST_ETCD)
@odd()
def first_etcd_stopped(new: Newcomer) -> None:
    """etcd is stopped on the first control-plane host, whose API server uses the other two (preloaded)."""
    preload(new)


@on(Shape.LOCAL_PROXY, Outage.FIRST_API)
@broken("cluster.health", "first_control_plane")
def first_api_stopped(new: Newcomer) -> None:
    """The first control-plane host is up, and its API server is not (preloaded)."""
    preload(new)

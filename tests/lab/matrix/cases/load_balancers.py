"""Three control planes with stacked etcd, which workers reach through haproxy at a virtual address."""

from tests.lab.hosts import Outage, Shape, load_balancer
from tests.lab.matrix.case import broken, odd, on
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


@on(Shape.LOAD_BALANCER)
@odd()
def only_balancer_open(new: Newcomer) -> None:
    """The host may reach the load balancer's port, and not the API servers' own (preloaded)."""
    preload(new)
    new.host.block_outgoing(6443)


@on(Shape.LOAD_BALANCER)
@broken("network.api", "timeout", party="balancer")
def balancer_dropped(new: Newcomer) -> None:
    """A firewall drops what the host sends to the virtual address (preloaded)."""
    preload(new)
    new.host.block_outgoing(to=load_balancer.ADDRESS)


@on(Shape.LOAD_BALANCER)
@broken("network.api", "dns", party="balancer")
def balancer_name_unknown(new: Newcomer) -> None:
    """The host's name server does not answer, so the load balancer's name does not resolve (preloaded)."""
    preload(new)
    new.host.write("/etc/resolv.conf", "nameserver 127.0.0.1\n")


@on(Shape.LOAD_BALANCER)
@broken("network.api", "wrong_name", party="balancer")
def balancer_name_not_in_certificate(new: Newcomer) -> None:
    """`apiserver_loadbalancer_domain_name` is a new name, which the API servers' certificates lack (preloaded)."""
    preload(new)
    new.host.run(f"echo '{load_balancer.ADDRESS} new.lab' >> /etc/hosts")
    new.set(apiserver_loadbalancer_domain_name="new.lab")


@on(Shape.LOAD_BALANCER, Outage.SECOND_HOST)
@odd()
def back_end_dead(new: Newcomer) -> None:
    """One of the load balancer's three back ends is dead (preloaded)."""
    preload(new)


@on(Shape.LOAD_BALANCER, Outage.FIRST_API)
@odd()
def first_back_end_stopped(new: Newcomer) -> None:
    """The API server of the first control-plane host is stopped, and the load balancer has two more (preloaded)."""
    preload(new)


@on(Shape.LOAD_BALANCER, Outage.ACTIVE_BALANCER)
@odd()
def balancer_failed_over(new: Newcomer) -> None:
    """The load balancer that had the virtual address is dead, and the other has taken it (preloaded)."""
    preload(new)

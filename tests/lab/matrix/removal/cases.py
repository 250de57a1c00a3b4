"""The cases. A host that is marked "not reset" has `reset_nodes: false`, which saves minutes and changes no pod."""

from __future__ import annotations

from tests.lab import workloads
from tests.lab.departure import Departure
from tests.lab.hosts import Outage, outages
from tests.lab.loopback.api import Object
from tests.lab.matrix.removal.case import Case, Invocation, broken, odd
from tests.lab.workloads import HOSTNAME, budget, controller, deployment

_DEAD = {"reset_nodes": False, "allow_ungraceful_removal": True}
_NO_SERVER = {"service": {"namespace": "default", "name": "absent"}}


def _local_volume(old: Departure) -> list[Object]:
    old.host.run("mkdir /data")
    on_host = workloads.node_choice(HOSTNAME, old.host.name)
    return workloads.volume(old.namespace, old.namespace, {"local": {"path": "/data"}}, on_host)


@broken("remove.drain", "budget", party="faulty")
def budget_allows_none(old: Departure, _run: Invocation) -> None:
    """A budget needs the only replica."""
    old.deploy(deployment("web", old.spec()), budget("web", "web", minAvailable=1))


@broken("remove.drain", "two_budgets", party="faulty")
def two_budgets(old: Departure, _run: Invocation) -> None:
    """Two budgets cover one pod, and each allows its eviction."""
    old.deploy(deployment("web", old.spec()), *(budget(name, "web", maxUnavailable=1) for name in ("one", "two")))


@broken("remove.drain", "refused", party="faulty")
def webhook_down(old: Departure, _run: Invocation) -> None:
    """A webhook on evictions has no server."""
    old.deploy(deployment("web", old.spec()), workloads.eviction_webhook(old.namespace, old.namespace, _NO_SERVER))


@broken("remove.drain", "budget", party="faulty")
def budget_waits_in_vain(old: Departure, _run: Invocation) -> None:
    """A budget allows one eviction of two, and the replacement fits nowhere."""
    old.deploy(deployment("web", old.spec(), 2), budget("web", "web", maxUnavailable=1))
    old.close_spare()


@broken("remove.drain", "bad_option", party="faulty")
def timeout_without_unit(old: Departure, _run: Invocation) -> None:
    """`drain_timeout` is 600 (not reset)."""
    old.variables |= {"drain_timeout": 600, "reset_nodes": False}


@broken("remove.drain", "dead_node", party="faulty")
def dead_and_graceful(old: Departure, _run: Invocation) -> None:
    """The host is off, and only `reset_nodes` is set."""
    old.deploy(deployment("web", old.spec()))
    old.variables["reset_nodes"] = False
    old.power_off()


@broken("remove.capacity", "no_room", party="faulty")
def no_room_for_both(old: Departure, _run: Invocation) -> None:
    """Either of two pods fits on the other node, but not both (not reset)."""
    spec = old.spec(container=old.offer(2))
    old.deploy(deployment("stays", spec), on=old.spare)
    old.deploy(deployment("web", spec), deployment("db", spec))
    old.variables["reset_nodes"] = False


@broken("remove.capacity", "no_node", party="faulty")
def host_port_taken(old: Departure, _run: Invocation) -> None:
    """The other node's pod holds the same host port (not reset)."""
    spec = old.spec(hostNetwork=True, container={"ports": [{"containerPort": 8081}]})
    old.deploy(deployment("stays", spec), on=old.spare)
    old.deploy(deployment("web", spec))
    old.variables["reset_nodes"] = False


@broken("remove.capacity", "no_node", party="faulty")
def kept_away(old: Departure, _run: Invocation) -> None:
    """The other node's pod has an anti-affinity to this one (not reset)."""
    old.deploy(deployment("stays", old.spec(affinity=workloads.apart("web"))), on=old.spare)
    old.deploy(deployment("web", old.spec()))
    old.variables["reset_nodes"] = False


@broken("remove.data", "local_volume", party="faulty")
def local_volume(old: Departure, _run: Invocation) -> None:
    """A StatefulSet has a local volume there (not reset)."""
    old.deploy(
        *_local_volume(old), controller("StatefulSet", "db", old.spec(volumes=workloads.claiming(old.namespace)))
    )
    old.variables["reset_nodes"] = False


@broken("remove.capacity", "claim_deleted", party="faulty")
def claim_deleted(old: Departure, _run: Invocation) -> None:
    """A Deployment's claim of a local volume has been deleted (not reset)."""
    old.deploy(*_local_volume(old), deployment("wiki", old.spec(volumes=workloads.claiming(old.namespace))))
    old.lab.kubectl("delete", "pvc", "--wait=false", f"--namespace={old.namespace}", old.namespace)
    old.variables["reset_nodes"] = False


@broken("remove.capacity", "no_node", party="faulty")
def dead_for_long(old: Departure, _run: Invocation) -> None:
    """The host is off, its pod is being deleted, and the replacement fits nowhere."""
    old.deploy(deployment("web", old.spec()))
    old.close_spare()
    old.power_off()
    old.lab.kubectl("delete", "pods", "--all", "--wait=false", f"--namespace={old.namespace}")
    old.variables |= {**_DEAD, "drain_grace_period": 0}


@broken("remove.scope", "other_name", party="faulty")
def name_in_capitals(old: Departure, _run: Invocation) -> None:
    """`kube_override_hostname` is in capitals, and the Node's name is not (not reset)."""
    old.deploy(deployment("web", old.spec()))
    old.variables |= {"kube_override_hostname": old.host.name.upper(), "reset_nodes": False}


@odd()
def plain_worker(old: Departure, _run: Invocation) -> None:
    """A Deployment, a StatefulSet, a DaemonSet under a budget that allows none, and a finished pod."""
    done = workloads.pod("done", old.spec(restartPolicy="Never", container={"command": ["true"]}))
    kinds = (controller(kind, kind.lower(), old.spec()) for kind in ("Deployment", "StatefulSet", "DaemonSet"))
    old.deploy(*kinds, budget("agent", "daemonset", minAvailable=5), done)


@odd("remove.drain", "slow")
def one_at_a_time(old: Departure, _run: Invocation) -> None:
    """A budget lets two pods go one after the other."""
    old.deploy(deployment("web", old.spec(), 2), budget("web", "web", maxUnavailable=1))
    old.variables["drain_timeout"] = "120s"


@odd()
def unhealthy_pod(old: Departure, _run: Invocation) -> None:
    """A budget allows no disruption, but its pod is not Ready and the policy is AlwaysAllow (not reset)."""
    spec = old.spec(container={"readinessProbe": {"tcpSocket": {"port": 9}}})
    old.deploy(
        deployment("sick", spec), budget("sick", "sick", minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")
    )
    old.variables["reset_nodes"] = False


@odd()
def webhook_ignored(old: Departure, _run: Invocation) -> None:
    """A webhook on evictions has no server, and the policy Ignore (not reset)."""
    webhook = workloads.eviction_webhook(old.namespace, old.namespace, _NO_SERVER, "Ignore")
    old.deploy(deployment("web", old.spec()), webhook)
    old.variables["reset_nodes"] = False


@odd("remove.data", "empty_dir")
def scratch_data(old: Departure, _run: Invocation) -> None:
    """A pod has an emptyDir, and another has no controller (not reset)."""
    spec = old.spec(volumes=[{"name": "cache", "emptyDir": {}}])
    old.deploy(deployment("web", spec), workloads.pod("bare", old.spec()))
    old.variables["reset_nodes"] = False


@odd("remove.capacity", "preempts")
def room_by_preemption(old: Departure, _run: Invocation) -> None:
    """The pod fits only in place of a placeholder of a lower priority (not reset)."""
    slot = old.offer(1)
    low = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "low"}, "value": -1}
    old.deploy(low, workloads.pod("placeholder", old.spec(container=slot, priorityClassName="low")), on=old.spare)
    old.deploy(deployment("web", old.spec(container=slot)))
    old.variables["reset_nodes"] = False


@odd("remove.scope", "no_node", joins=False)
def never_joined(_old: Departure, _run: Invocation) -> None:
    """The host is blank, and has no Node."""


@odd("remove.drain", "dead_node")
def dead_as_documented(old: Departure, _run: Invocation) -> None:
    """The host is off, with kubespray's two variables for that, and ran a StatefulSet."""
    old.deploy(deployment("web", old.spec()), controller("StatefulSet", "db", old.spec()))
    old.variables |= _DEAD
    old.power_off()


@odd()
def dead_without_waiting(old: Departure, _run: Invocation) -> None:
    """Likewise, with `drain_grace_period: 0`."""
    old.deploy(deployment("web", old.spec()), controller("StatefulSet", "db", old.spec()))
    old.variables |= {**_DEAD, "drain_grace_period": 0}
    old.power_off()


@broken("remove.access", "unreachable", joins=False)
def host_refuses_ssh(old: Departure, _run: Invocation) -> None:
    """The host refuses SSH, and no variable says that it is dead."""
    old.host.block_incoming(22, verdict="reject")


@broken("remove.access", "other_host", joins=False)
def other_host_dead(old: Departure, run: Invocation) -> None:
    """Another worker refuses SSH, and there is no `--limit`."""
    old.spare.block_incoming(22, verdict="reject")
    run.cleanup.callback(old.spare.unblock)
    run.is_limited = False


@broken("remove.scope", "unknown_host")
def name_mistyped(old: Departure, run: Invocation) -> None:
    """`node` has a typing error."""
    run.node = f"{old.host.name}x"
    old.variables["reset_nodes"] = False


@broken("remove.quorum", "quorum_lost", control_plane="cp3")
def quorum_needs_it(old: Departure, run: Invocation) -> None:
    """The third control plane is named while the second is dead (not reset)."""
    run.cleanup.enter_context(outages.during(old.lab, Outage.SECOND_HOST))
    old.variables["reset_nodes"] = False


@broken("remove.quorum", "no_peer_address", control_plane="cp2")
def dead_member_uncached(old: Departure, run: Invocation) -> None:
    """The second control plane is dead, with the two variables, and the fact cache is empty."""
    run.cleanup.enter_context(outages.during(old.lab, Outage.SECOND_HOST))
    old.variables |= {**_DEAD, "drain_grace_period": 0}
    run.cached_facts = False


@broken("remove.quorum", "first_control_plane", control_plane="cp1", spends_lab=True)
def first_control_plane(_old: Departure, run: Invocation) -> None:
    """The first control plane is named."""
    run.variables["ignore_assert_errors"] = True


CASES = tuple(each for each in list(globals().values()) if isinstance(each, Case))

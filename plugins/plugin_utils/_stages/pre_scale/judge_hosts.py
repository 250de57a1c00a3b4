# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Hands each check of a host's state the parts that it rests on, or says why it cannot be run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ....module_utils._checks.platform import as_it_will_be
from ....module_utils._core.findings import Declaration, Finding, Status, problem
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.port_probes import KUBELET_PORT
from ....module_utils._probes.host.state import HostState
from ..._checks.cluster_settings import settings
from ..._checks.host_clock import clock
from ..._checks.host_dns import dns
from ..._checks.host_identity import KnownMachines, Machine, identity
from ..._checks.host_leftovers import Membership, leftovers
from ..._checks.host_packages import packages
from ..._checks.host_ports import EVERY_ADDRESS, ports
from ..._checks.host_storage import storage
from ..._checks.host_system import system
from ..._checks.node_network import kubelet, mtu
from ..._plan.model import Plan
from .links import addresses_of, link_of
from .obstacles import against_cluster, not_asked
from .scene import NewHost, Scene

STATE_CHECKS = tuple(
    each.declared
    for each in (system, storage, leftovers, ports, identity, clock, dns, packages, kubelet, mtu, settings)
)


def take_census(scene: Scene) -> KnownMachines:
    machines = [_machine(host) for host in scene.hosts if host.plan]
    control_plane = scene.control_plane
    if control_plane and control_plane.link and all(host.name != control_plane.name for host in scene.hosts):
        machines.append(Machine(control_plane.name, control_plane.node_name, {"mac": control_plane.link.mac}))
    return KnownMachines(machines, scene.cluster.nodes if scene.cluster else ())


def _machine(host: NewHost) -> Machine:
    facts, seen = host.survey.facts if isinstance(host.survey, HostFacts) else {}, host.inspection or HostState()
    link = link_of(facts, host.address)
    marks = (
        {"machine_id": seen.identity.machine_id, "product_uuid": seen.identity.product_uuid} if seen.identity else {}
    )
    return Machine(
        host.name,
        host.plan.node_name if host.plan else host.name,
        marks | {"mac": link.mac if link else ""},
        addresses_of(facts),
        has_joined=bool(seen.leftovers and seen.leftovers.kubelet_conf),
    )


class HostJudge:
    """For a host that answered both calls. `health` is the root of what an unread cluster blocks."""

    def __init__(self, scene: Scene, host: NewHost, survey: HostFacts, plan: Plan, health: Finding) -> None:
        self._scene, self._host, self._survey, self._plan, self._health = scene, host, survey, plan, health
        self._seen = host.inspection or HostState()
        self._joined = host.name in scene.joined

    def findings(self, known: KnownMachines, api: Sequence[Finding]) -> Iterator[Finding]:
        """`api` is what network.api found."""
        seen, needs, machine = self._seen, self._host.needs, _machine(self._host)
        distribution = str(self._survey.facts.get("distribution", ""))
        yield from (
            system(needs.system, seen.system, distribution) if seen.system else self._unread(system.declared, "system")
        )
        if seen.volumes is None:
            yield from self._unread(storage.declared, "volumes")
        else:
            yield from storage(needs, seen.volumes, joined=self._joined)
        yield from self._leftovers()
        if seen.listeners is None:
            yield from self._unread(ports.declared, "listeners")
        else:
            yield from ports(needs.ports, seen.listeners, has_joined=machine.has_joined or self._joined)
        # Whether the host is the Node of its name shows in its kubelet.conf.
        if seen.identity and (seen.leftovers or not self._joined):
            yield from self._against_cluster(identity.declared, ("nodes",), lambda _cluster: identity(machine, known))
        else:
            yield from self._unread(identity.declared, "leftovers" if seen.identity else "identity")
        yield from self._clock(api)
        if seen.resolvers is None:
            yield from self._unread(dns.declared, "resolvers")
        else:
            yield from dns(needs.dns, seen.resolvers, joined=self._joined)
        yield from self._packages()
        yield from self._from_control_plane()
        yield from self._against_cluster(settings.declared, ("settings", "ipam", "daemonsets"), self._settings)

    def _unread(self, check: Declaration, part: str) -> Iterator[Finding]:
        message = f"the host's {part} could not be read: {self._seen.unread.get(part, 'it was not asked')}"
        fix = f"run with --become; if this stays, add {check.id} to scaleguard_skip"
        yield check.own(problem(Status.UNKNOWN, "unreadable", message, fix=fix))

    def _against_cluster(
        self, check: Declaration, parts: Sequence[str], judge: Callable[[ClusterState], list[Finding]]
    ) -> list[Finding]:
        return against_cluster(self._scene, self._health, check, parts, judge)

    def _leftovers(self) -> Iterator[Finding]:
        found, needs = self._seen.leftovers, self._host.needs
        if found is None:
            yield from self._unread(leftovers.declared, "leftovers")
        elif found.kubelet_conf is None and found.ca is None:
            yield from leftovers(needs, found, None)
        else:

            def judge(cluster: ClusterState) -> list[Finding]:
                known = Membership(cluster.cluster_info.ca, self._plan.node_name, self._joined, cluster.readiness.now)
                return leftovers(needs, found, known)

            yield from self._against_cluster(leftovers.declared, ("nodes", "cluster_info", "readiness"), judge)

    def _clock(self, api: Sequence[Finding]) -> Iterator[Finding]:
        obstacle = next((each for each in api if each.status.blocks and each.root), None)
        if self._seen.clock and self._scene.cluster:
            yield from clock(
                self._seen.clock, self._scene.cluster.cluster_info.ca, will_be_set=self._host.needs.sets_clock
            )
        elif obstacle:
            yield clock.declared.blocked(obstacle)
        else:
            yield from self._unread(clock.declared, "clock")

    def _packages(self) -> Iterator[Finding]:
        if not self._scene.with_kubespray:
            yield packages.declared.skipped("no_kubespray", "a plain kubeadm join installs no packages")
        elif self._host.needs.packages is None:
            yield packages.declared.skipped(
                "other_manager", "packages are checked only where kubespray uses apt or dnf"
            )
        elif self._seen.packages:
            yield from packages(self._seen.packages)
        else:
            yield from self._unread(packages.declared, "packages")

    def _from_control_plane(self) -> Iterator[Finding]:
        checks, control_plane = (kubelet.declared, mtu.declared), self._scene.control_plane
        if obstacle := self._scene.no_control_plane if self._scene.cluster else self._health:
            yield from (check.blocked(obstacle) for check in checks)
            return
        if not control_plane:
            yield from (check.skipped("no_ssh", "with a kubeconfig no control-plane host is asked") for check in checks)
            return
        own, target = link_of(self._survey.facts, self._host.address), control_plane.targets.get(self._host.name)
        if own and control_plane.link:
            yield from mtu(own, control_plane.name, control_plane.link)
        else:
            yield mtu.declared.skipped(
                "no_address", "no interface has the node's address, here or on the control plane"
            )
        answer = control_plane.answer
        if not self._host.address:
            yield kubelet.declared.skipped("no_address", "no interface has the node's address")
        elif target is None:
            yield kubelet.declared.skipped("same_machine", "the control plane has the same address")
        elif isinstance(answer, HostState) and answer.port_probes is not None:
            held = (each.address for each in self._seen.listeners or () if each.port == KUBELET_PORT)
            listening = not {*EVERY_ADDRESS, self._host.address}.isdisjoint(held)
            yield from kubelet(control_plane.name, answer.port_probes[target], listening=listening)
        else:
            yield kubelet.declared.own(not_asked(control_plane.name, answer, "port_probes"))

    def _settings(self, cluster: ClusterState) -> list[Finding]:
        pins = as_it_will_be(self._plan.pins, self._survey.platform) if self._survey.platform else self._plan.pins
        keeps_containerd = pins.runtime == "containerd" and not pins.installs_runtime
        driver = self._seen.system.containerd_cgroup_driver if self._seen.system and keeps_containerd else ""
        return settings(self._host.assumptions, cluster, pins, driver)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The question to the control-plane host through which the cluster was read, and a shorter one to the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ....module_utils._core.findings import BLOCKED, Finding, Status, problem, skipped
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.firewall import Firewall
from ....module_utils._probes.host.listeners import EVERY_ADDRESS, Listener
from ....module_utils._probes.host.port_probes import KUBELET_PORT, PortResult
from ....module_utils._probes.host.state import HostState, StateQuestion
from ....module_utils._probes.together import ProbeQuestion, ProbeResults, run_probes
from ..._ansible.playbook import fact_variables
from ..._engine.inputs import Each, Host, MissingError, Wanted, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.host import bin_dir_of, directories_of
from ..cluster import ClusterAccess, ControlPlaneHealth
from ..run import Run
from .addresses import Claim
from .canary import GivenToken
from .links import Link, NodeAddress, addresses_of, link_of, node_address


@dataclass(frozen=True)
class ControlPlane:
    name: str
    node_name: str
    link: Link | None


@dataclass(frozen=True)
class ControlPlaneCall:
    host: ControlPlane
    targets: Mapping[str, str]
    """By new host: where the API server would look for its kubelet."""
    call: Call[ProbeResults]
    others: Mapping[str, Call[ProbeResults]]
    """The other control-plane hosts, as a request for logs may come to any API server."""


@dataclass(frozen=True)
class KubeletPort:
    results: Mapping[str, PortResult | None]
    """By control-plane host; None for one that could not be asked."""
    listening: bool = False
    """Whether something on the new host listens there."""
    chosen_by_route: str = ""
    """The node's address, if the default route has chosen it among several."""


@provides
def control_plane_call(
    run: Run,
    cluster: ClusterState,
    access: ClusterAccess,
    addresses: Each[NodeAddress],
    tokens: Each[GivenToken | None],
    wanted: Each[Wanted],
    answered: Each[HostFacts],
) -> ControlPlaneCall:
    name = access.via
    if name not in run.cluster.hosts or isinstance(facts := run.cluster.facts_of(name).answer(), Unreachable):
        raise MissingError(skipped("no_ssh", "with a kubeconfig no control-plane host is asked"))
    variables = run.planner.as_member(name)
    variables = variables.under(fact_variables(facts.facts, variables.raw))
    in_play = name in run.inventory.play_hosts
    # Where its play includes the control plane, an older kubespray writes every node into /etc/hosts there.
    writes_names = in_play and run.kubespray and run.kubespray.features.writes_nodes_to_hosts_file
    by_name, own = cluster.settings.kubelets_by_name and not writes_names, addresses_of(facts.facts)
    targets = {
        host: (run.node_name(host) or host) if by_name else address
        for host, address in addresses.items()
        if address and address not in own and KubeletPort in wanted[host]
    }
    config_dir, cert_dir = directories_of(variables)
    needed = []
    if run.kubespray and name == run.cluster.hosts[0]:
        own_paths = answered if run.kubespray.features.delegates_token else ()
        without_token = (host for host in wanted if host not in tokens)
        users = [run.planner.variables(host) if host in own_paths else variables for host in without_token]
        needed += sorted({f"{bin_dir_of(each)}/kubeadm" for each in (*users, *([variables] if in_play else []))})
        needed += [f"{config_dir}/kubeadm-config.yaml"] if in_play else []
    state = StateQuestion((), config_dir, cert_dir, needed_files=tuple(needed), kubelets=tuple(targets.values()))

    def ask(host: str, *parts: str) -> Call[ProbeResults]:
        question = ProbeQuestion(Artifacts(), run.settings().probe_timeout, state=replace(state, parts=parts))
        return run.remote.ask(host, run_probes, question, seconds=question.seconds)

    ready = {node.name for node in cluster.nodes if node.ready}
    others = [each for each in run.cluster.hosts if targets and each != name and run.node_name(each) in ready]
    firewall = ["firewall"] if any(Firewall in each for each in wanted.values()) else []
    host = ControlPlane(name, run.node_name(name) or name, link_of(facts.facts, node_address(facts, variables)))
    return ControlPlaneCall(
        host, targets, ask(name, "files", "port_probes", *firewall), {each: ask(each, "port_probes") for each in others}
    )


@provides
def control_plane(asked: ControlPlaneCall) -> ControlPlane:
    return asked.host


@provides
def kubelet_port(
    host: Host, address: NodeAddress, asked: ControlPlaneCall, listeners: Sequence[Listener] | None, claim: Claim | None
) -> KubeletPort:
    if not address:
        raise MissingError(skipped("no_address", "no interface has the node's address"))
    if host not in asked.targets:
        raise MissingError(skipped("same_machine", "the control plane has the same address"))
    if (results := state_of(asked).port_probes) is None:
        raise MissingError(_not_answered(asked, "port_probes"))
    held = (each.address for each in listeners or () if each.port == KUBELET_PORT)
    seen = {asked.host.name: results} | {name: _state(call).port_probes or {} for name, call in asked.others.items()}
    has_choice = claim and not claim.given and sum(":" not in each for each in claim.on_host) > 1
    return KubeletPort(
        {name: each.get(asked.targets[host]) for name, each in seen.items()},
        not {*EVERY_ADDRESS, address}.isdisjoint(held),
        address if has_choice else "",
    )


@provides
def control_plane_health(
    run: Run, cluster: ClusterState, asked: ControlPlaneCall | None, states: Each[HostState]
) -> ControlPlaneHealth:
    served = [state.clock.certificate for state in states.values() if state.clock]
    pems = {"the cluster's CA": cluster.cluster_info.ca} | ({"the API server": served[0]} if served else {})
    health = ControlPlaneHealth(cluster, pems, run.settings().token_min_lifetime)
    if asked is None and run.cluster.hosts:
        message, fix = "the control-plane host's files were not looked at", "correct what run.input names"
        return replace(health, gap=problem(Status.UNKNOWN, BLOCKED, message, fix=fix))
    if asked is None:
        message = "with scaleguard_kubeconfig the first control-plane host, which scale.yml needs, is not contacted"
        return replace(health, gap=skipped("no_ssh", message) if run.kubespray else None)
    if (files := state_of(asked).files) is None:
        return replace(health, gap=_not_answered(asked, "files"))
    pems |= {f"{file} on {asked.host.name}": pem for file, pem in files.certificates.items()}
    return replace(health, certificates=pems, host=asked.host.name, missing_files=files.missing)


def state_of(asked: ControlPlaneCall) -> HostState:
    return _state(asked.call)


def _state(call: Call[ProbeResults]) -> HostState:
    answer = call.answer()
    return answer.state if isinstance(answer, ProbeResults) else HostState()


def _not_answered(asked: ControlPlaneCall, part: str) -> Finding:
    answer, root = asked.call.answer(), f"{asked.host.name} could not be asked"
    reason = answer.message if isinstance(answer, Unreachable) else answer.state.unread.get(part, "")
    fix = f"`ansible {asked.host.name} -b -m ping -vvv` shows more"
    return problem(Status.UNKNOWN, "unreadable", f"{root}: {reason}", fix=fix, root=root)

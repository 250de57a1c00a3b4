# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Works out what to look at on each new host, and on the control plane on behalf of all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....module_utils._core.findings import Finding
from ....module_utils._kube.settings import LiveSettings
from ....module_utils._kube.state import ClusterState
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.state import StateQuestion
from ....module_utils._probes.join.api_probes import plan_api_probes
from ....module_utils._probes.together import ProbeQuestion, ProbeResults
from ..._ansible.playbook import fact_variables
from ..._engine.faults import attempt
from ..._engine.remote import Call
from ..._plan.kubespray.assumptions import assumptions_for
from ..._plan.kubespray.host import bin_dir_of, directories_of
from ..._plan.kubespray.host_needs import needs_for
from ..._plan.model import JOIN
from ..._plan.needs import HOST_RESOLVER, RESOLVED_RESOLVER, kubeadm_needs
from ..run import Run
from .links import addresses_of, link_of, node_address
from .scene import ControlPlane, NewHost

_LOCAL_PARTS = ("system", "identity", "volumes", "leftovers", "listeners", "resolvers")


def with_needs(run: Run, host: NewHost, cluster: ClusterState | None) -> NewHost:
    if not (host.plan and isinstance(host.survey, HostFacts)):
        return host
    fuller = attempt(partial(_with_needs, run, host, host.survey, cluster.settings if cluster else LiveSettings()))
    return replace(host, no_needs=fuller) if isinstance(fuller, Finding) else fuller


def _with_needs(run: Run, host: NewHost, survey: HostFacts, live: LiveSettings) -> NewHost:
    variables = run.planner.variables(host.name)
    host = replace(host, address=node_address(variables, survey.facts))
    if not run.kubespray:
        return replace(host, needs=kubeadm_needs(live))
    needs = needs_for(variables, run.kubespray, run.inventory, live)
    return replace(host, needs=needs, assumptions=variables.once(assumptions_for, lambda: assumptions_for(variables)))


def inspection_of(run: Run, host: NewHost, cluster: ClusterState | None) -> StateQuestion:
    """Nothing is contacted for a check that the user skips."""
    needs, skip = host.needs, run.settings(host.name).skip
    api_probes = (
        plan_api_probes(host.plan.join, cluster.cluster_info, None)
        if host.plan and cluster and JOIN not in host.plan.missing
        else ()
    )
    return StateQuestion(
        parts=(*_LOCAL_PARTS, "clock", "packages"),
        config_dir=needs.config_dir,
        cert_dir=needs.cert_dir,
        modules=tuple(module.name for module in needs.system.modules),
        directories=tuple(directory.path for directory in needs.directories),
        ports=tuple(port.number for port in needs.ports),
        resolver_files=(HOST_RESOLVER, needs.dns.file or RESOLVED_RESOLVER),
        api=api_probes[0].endpoint if api_probes and "host.clock" not in skip else None,
        packages=None if "host.packages" in skip else needs.packages,
    )


def ask_control_plane(
    run: Run, hosts: Sequence[NewHost], cluster: ClusterState
) -> tuple[ControlPlane, Call[ProbeResults]] | None:
    """Starts the one call to the host through which the cluster was read, if it was read through a host."""
    name = run.cluster.via
    survey = run.cluster.survey(name).answer() if name in run.cluster.hosts else None
    if not isinstance(survey, HostFacts):
        return None
    variables = run.planner.variables(name)
    variables = variables.under(fact_variables(survey.facts, variables.raw))
    in_play = name in run.inventory.play_hosts
    # Where its play includes the control plane, an older kubespray writes every node into /etc/hosts there.
    writes_names = in_play and run.kubespray and run.kubespray.text("kubernetes/preinstall/tasks/*etchosts.yml")
    by_name, own = cluster.settings.kubelets_by_name and not writes_names, addresses_of(survey.facts)
    targets = {
        host.name: host.plan.node_name if by_name else host.address
        for host in hosts
        if host.plan and host.address and host.address not in own
        if "network.kubelet" not in run.settings(host.name).skip
    }
    config_dir, cert_dir = directories_of(variables)
    needed = []
    if run.kubespray and name == run.cluster.hosts[0]:
        needed += [f"{bin_dir_of(variables)}/kubeadm"] if in_play or any(host.token is None for host in hosts) else []
        needed += [f"{config_dir}/kubeadm-config.yaml"] if in_play else []
    inspection = StateQuestion(
        ("files", "port_probes"), config_dir, cert_dir, needed_files=tuple(needed), kubelets=tuple(targets.values())
    )
    question = ProbeQuestion(Artifacts(), run.settings().probe_timeout, inspection=inspection)
    link = link_of(survey.facts, node_address(variables, survey.facts))
    call = run.remote.ask(name, "probe_info", question, ProbeResults, seconds=question.seconds)
    return ControlPlane(name, run.node_name(name) or name, link, targets), call

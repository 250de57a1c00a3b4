# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Looks at the cluster and the new hosts, plans, and probes: two module calls on each new host."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial

from ....module_utils._core.findings import Finding
from ....module_utils._kube.state import PATIENCE, ClusterQuestion, ClusterState, read_cluster
from ....module_utils._kube.tokens import parse_token
from ....module_utils._probes.host.facts import FactsQuestion, HostFacts
from ....module_utils._probes.together import ProbeResults
from ..._ansible.variables import Failure
from ..._checks.groups import old_group_name
from ..._engine.faults import attempt
from ..._engine.remote import Call
from ..._plan.kubespray.join import token_of
from ..._plan.model import JOIN, Plan
from ..run import Run
from .canary import create_canary, remove_canary
from .inspections import ask_control_plane, with_needs
from .inventory import untranslated
from .probes import probe_hosts
from .scene import CanaryRun, ControlPlane, NewHost, Scene

# What kubespray's bootstrap provides, where the host has no Python.
_BOOTSTRAPPED = ("auto", "auto_silent", "auto_legacy", "auto_legacy_silent", "/usr/bin/python3", "/opt/bin/python")
_ALL_BUT_NODES = tuple(part.name for part in fields(ClusterState) if part.name not in ("nodes", "unread"))
# With no limit and no list of Nodes, any worker may be new. Where that blocks the run, a fleet is left alone.
_MOST_TAKEN_FOR_NEW = 25


def observe(run: Run) -> Scene:
    control_planes = {host: run.cluster.survey(host) for host in run.cluster.hosts}
    # With a limit the new hosts are known, and are gathered while the cluster is read.
    known = None if run.inventory.limit else _read_cluster(run, ClusterQuestion(parts=("nodes",)))
    surveys = {host: _survey(run, host) for host in (run.workers if run.inventory.limit else _without_node(run, known))}
    surveys = _with_early_facts(run, surveys, known)
    tokens = {host: attempt(partial(token_of, run.planner.variables(host))) for host in surveys}
    canary = create_canary(run) if None in tokens.values() else CanaryRun(skipped="no_token")
    try:
        texts = (text for text in (*tokens.values(), canary.token) if isinstance(text, str))
        asked_for = tuple(dict.fromkeys(filter(None, map(parse_token, texts))))
        cluster = _read_cluster(run, ClusterQuestion(asked_for, _ALL_BUT_NODES if known else ()))
        if cluster and known:
            cluster = replace(cluster, nodes=known.nodes, unread=cluster.unread | known.unread)
        run.remote.prepare(["probe_info"])  # while the plans are worked out
        via, failures = run.cluster.via, dict(run.cluster.failures)
        run.learn({host: call.answer() for host, call in surveys.items()})
        nodes = {node.name for node in cluster.nodes} if cluster else set()
        joined = tuple(host for host in run.workers if host not in surveys or run.node_name(host) in nodes)
        hosts = [_new_host(run, host, call, tokens[host]) for host, call in surveys.items()]
        hosts = [with_needs(run, host, cluster) for host in _with_plans(run, hosts, control_planes, cluster)]
        asked = attempt(partial(ask_control_plane, run, hosts, cluster)) if cluster else None
        hosts = probe_hosts(run, hosts, cluster, canary)
        control_plane = _answered(*asked) if isinstance(asked, tuple) else None
    finally:
        canary = remove_canary(run, canary)
    return Scene(
        limit=run.inventory.limit,
        with_kubespray=run.kubespray is not None,
        workers=run.workers,
        joined=joined,
        cluster=cluster,
        via=via,
        failures=failures,
        tokens=asked_for,
        canary=canary,
        min_lifetime=run.settings().token_min_lifetime,
        hosts=tuple(hosts),
        control_plane=control_plane,
        no_control_plane=asked if isinstance(asked, Finding) else None,
    )


def _answered(control_plane: ControlPlane, call: Call[ProbeResults]) -> ControlPlane:
    answer = call.answer()
    return replace(control_plane, answer=answer.inspection if isinstance(answer, ProbeResults) else answer)


def _survey(run: Run, host: str) -> Call[HostFacts]:
    bin_dir = run.planner.variables(host).attempt("bin_dir")
    question = FactsQuestion(run.settings(host).probe_timeout, bin_dir if isinstance(bin_dir, str) else "")
    return run.remote.ask(host, "host_info", question, HostFacts, seconds=question.timeout)


def _with_early_facts(
    run: Run, surveys: dict[str, Call[HostFacts]], known: ClusterState | None
) -> dict[str, Call[HostFacts]]:
    """Waits for the hosts whose token or name rests on facts. By its name, such a host may turn out to have joined."""
    early = [
        host
        for host in surveys
        if run.planner.variables(host).may_read_facts("kubeadm_token") or (known and run.why_name_is_in_doubt(host))
    ]
    run.learn({host: surveys[host].answer() for host in early})
    nodes = {node.name for node in known.nodes} if known else set()
    return {host: call for host, call in surveys.items() if host not in early or run.node_name(host) not in nodes}


def _read_cluster(run: Run, question: ClusterQuestion) -> ClusterState | None:
    seconds = PATIENCE * run.settings().probe_timeout
    return run.cluster.ask("cluster_info", read_cluster, question, ClusterState, seconds=seconds)


def _new_host(run: Run, host: str, survey: Call[HostFacts], token: str | Finding | None) -> NewHost:
    variables = run.planner.variables(host)
    python = variables.attempt("ansible_python_interpreter") if "ansible_python_interpreter" in variables else "auto"
    by_file = variables.attempt("kubeadm_use_file_discovery")
    return NewHost(
        host,
        survey.answer(),
        gets_python=bool(run.kubespray) and python in _BOOTSTRAPPED,
        token="" if isinstance(token, Finding) else token,
        file_discovery=bool(by_file) and not isinstance(by_file, Failure),
        no_token=token if isinstance(token, Finding) else None,
    )


def _with_plans(
    run: Run, hosts: Sequence[NewHost], control_planes: dict[str, Call[HostFacts]], cluster: ClusterState | None
) -> list[NewHost]:
    surveys = {name: call.answer() for name, call in control_planes.items()}
    facts = {name: survey.facts for name, survey in surveys.items() if isinstance(survey, HostFacts)} | {
        **run.planner.facts
    }
    addresses = {node.name: node.addresses[0] for node in cluster.nodes if node.addresses} if cluster else {}
    plans = run.planner.plans([host.name for host in hosts if isinstance(host.survey, HostFacts)], facts, addresses)
    waiting = [host.name for host in hosts if host.awaits_python]
    usual = {"architecture": "x86_64", "system": "Linux"}
    guesses = run.planner.plans(waiting, facts | dict.fromkeys(waiting, usual), addresses) if waiting else {}
    return [_planned(run, host, plans.get(host.name), guesses.get(host.name)) for host in hosts]


def _planned(run: Run, host: NewHost, plan: Plan | Finding | None, guess: Plan | Finding | None) -> NewHost:
    if isinstance(plan, Finding):
        return replace(host, no_plan=plan)
    if plan and JOIN in plan.missing and (old_name := old_group_name(untranslated(run))):
        plan = replace(plan, missing={**plan.missing, JOIN: old_name})
    # A guess fails where some variable needs the real facts.
    return replace(host, plan=plan, guess=guess if isinstance(guess, Plan) else None)


def _without_node(run: Run, known: ClusterState | None) -> Sequence[str]:
    """Plain kubeadm names a Node after the machine, so there an address tells too."""
    if not known or known.unread:
        is_blocked = "inventory.scope" not in run.settings().skip | run.settings().warn_only
        return () if is_blocked and len(run.workers) > _MOST_TAKEN_FOR_NEW else run.workers
    names, addresses = {node.name for node in known.nodes}, {each for node in known.nodes for each in node.addresses}

    def has_node(host: str) -> bool:
        name = run.node_name(host)
        return name in names or not (run.kubespray or addresses.isdisjoint(run.addresses(host)))

    return [host for host in run.workers if not has_node(host)]

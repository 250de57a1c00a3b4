# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The rehearsal of remove-node.yml, made in a process of its own while the other hosts are asked."""

from __future__ import annotations

from dataclasses import replace
from typing import NewType

from ....module_utils._core.findings import skipped
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.inputs import BlockedError, Each, Host, Hosts, MissingError, Wanted, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.entry import REMOVE_NODE
from ..._plan.rehearsal.model import HostRehearsal, Rehearsal
from ..._plan.rehearsal.walk import rehearse
from ..run import Run
from ..stops import Delegates, HostStops, RunStops, Stop
from .etcd import Groups
from .hosts import Answers

_SECONDS, _SECONDS_PER_HOST = 60, 2

RehearsalCall = NewType("RehearsalCall", Call[Rehearsal])


@provides
def rehearsal_call(
    run: Run, kubespray: Kubespray, hosts: Hosts, answers: Answers, wanted: Each[Wanted]
) -> RehearsalCall:
    """A host that is not reset is walked without facts, as it is never asked for any."""
    playbook, path = run.planner.playbook, kubespray.path / REMOVE_NODE
    if not any(Rehearsal in wanted[host] for host in hosts):
        raise MissingError
    if not (playbook and path.is_file()):
        raise MissingError(skipped("no_playbook", f"the kubespray in {kubespray.path} has no {REMOVE_NODE}"))
    first = {host: run.cluster.facts_of(host).answer() for host in run.cluster.hosts[:1]}
    facts = {host: each for host, each in first.items() if isinstance(each, HostFacts)}
    for host in hosts:
        answer, learnt = answers.get(host), dict(run.planner.facts.get(host, {}))
        facts[host] = replace(answer, facts=learnt) if isinstance(answer, HostFacts) else HostFacts({})
    seconds = _SECONDS + _SECONDS_PER_HOST * len(hosts)
    return RehearsalCall(
        run.remote.here(lambda: rehearse(run.inventory, playbook, path, facts, seconds), seconds=seconds)
    )


@provides
def rehearsal(call: RehearsalCall) -> Rehearsal:
    answer = call.answer()
    if isinstance(answer, Unreachable):
        raise MissingError(skipped("incomplete", f"{REMOVE_NODE} was not rehearsed: {answer.message}"))
    return answer


@provides
def host_rehearsal(host: Host, whole: Rehearsal, answers: Answers) -> HostRehearsal:
    if isinstance(answers.get(host), Unreachable):
        raise BlockedError("remove.access")
    return whole.hosts[host]


@provides
def host_stops(host: Host, own: HostRehearsal) -> HostStops:
    return HostStops([Stop(each, host, playbook=REMOVE_NODE) for each in own.failures if not each.once])


@provides
def run_stops(whole: Rehearsal, named: Hosts) -> RunStops:
    failures = ((host, failure) for host, own in sorted(whole.hosts.items()) for failure in own.failures)
    return RunStops(
        [Stop(each, host, playbook=REMOVE_NODE) for host, each in failures if each.once or host not in named]
    )


@provides
def delegates(run: Run, whole: Rehearsal, groups: Groups) -> Delegates:
    """Those of a fork's own tasks. remove.access judges the usual ones."""
    known = set(run.inventory.group("all")).difference(groups.named, groups.control_planes[:1], groups.etcd[:1])
    places = {host: place for own in whole.hosts.values() for host, place in own.delegates.items() if host in known}
    answers = {host: call.answer() for host, call in {host: run.cluster.facts_of(host) for host in places}.items()}
    return Delegates({host: (places[host], each) for host, each in answers.items() if isinstance(each, Unreachable)})

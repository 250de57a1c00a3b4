# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The rehearsal of scale.yml, made in a process of its own while the hosts are probed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from typing import NewType

from ....module_utils._core.findings import Finding, Status, skipped
from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.template_inputs import FACT
from ..._engine.inputs import Each, FoundBy, Host, Hosts, MissingError, Wanted, provides
from ..._engine.remote import Call, Unreachable
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.defects import defect_of
from ..._plan.kubespray.features import ASSERTING_FILES
from ..._plan.kubespray.toolchain import spoiled_version
from ..._plan.rehearsal.model import Failure, HostRehearsal, Place, Rehearsal, Rendered
from ..._plan.rehearsal.values import ASSERTION, FAIL_TASK, NOT_BOOLEAN
from ..._plan.rehearsal.walk import rehearse
from ..run import Run
from ..stops import Delegates, HostStops, RunStops, Stop
from .peers import Peers

_SECONDS, _SECONDS_PER_HOST = 60, 2
# By a variable that an assertion reads: the check that judges the same and says more, and its causes for that.
_JUDGED_BY = {
    "ansible_version": ("kubespray.toolchain", "ansible_version"),
    "uncached_hosts": ("inventory.facts", "*"),
    "ansible_all_ipv4_addresses": ("inventory.address", "not_on_host"),
    "groups": ("inventory.groups", "*"),
    "inventory_hostname": ("inventory.groups", "*"),
    "ansible_service_mgr": ("host.system", "no_systemd"),
    "ansible_distribution": ("host.system", "distribution"),
    "ansible_memtotal_mb": ("host.system", "memory"),
    "ansible_kernel": ("host.system", "old_kernel"),
    "download_run_once": ("artifact.cache", "settings"),
}

RehearsalCall = NewType("RehearsalCall", Call[Rehearsal])


@provides
def rehearsal_call(
    run: Run,
    kubespray: Kubespray,
    new: Each[HostFacts],
    wanted: Each[Wanted],
    peers: Callable[[], Peers | None],
) -> RehearsalCall:
    playbook, path = run.planner.playbook, kubespray.path / "scale.yml"
    if not any(Rehearsal in wanted[host] for host in new):
        raise MissingError(skipped("not_needed", "no new host has answered"))
    if not (playbook and path.is_file()):
        raise MissingError(skipped("no_playbook", f"the kubespray in {kubespray.path} has no scale.yml"))
    answers = {host: run.cluster.facts_of(host).answer() for host in run.cluster.hosts}
    facts = {host: each for host, each in answers.items() if isinstance(each, HostFacts)}
    facts |= {host: replace(each, facts=dict(run.planner.facts[host])) for host, each in new.items()}
    handed_over = (peers() or Peers()).gathered if run.stage == "scale" or run.settings().as_new else {}
    seconds = _SECONDS + _SECONDS_PER_HOST * len(new)

    def work() -> Rehearsal:
        for host, gathered in handed_over.items():
            run.inventory.outside.assume(host, gathered)
        anew = run.inventory.playbook(kubespray.path / "playbooks", ()) if handed_over else playbook
        return rehearse(run.inventory, anew, path, facts, seconds)

    return RehearsalCall(run.remote.here(work, seconds=seconds))


@provides
def rehearsal(call: RehearsalCall) -> Rehearsal:
    answer = call.answer()
    if isinstance(answer, Unreachable):
        raise MissingError(skipped("incomplete", f"scale.yml was not rehearsed: {answer.message}"))
    return answer


@provides
def host_rehearsal(host: Host, _answered: HostFacts, whole: Rehearsal) -> HostRehearsal:
    return whole.hosts[host]


@provides
def rendered(own: HostRehearsal) -> Rendered:
    return own.rendered


@provides
def host_stops(host: Host, run: Run, own: HostRehearsal, found_by: FoundBy) -> HostStops:
    return HostStops([_stop(failure, host, run, found_by) for failure in own.failures if not failure.once])


@provides
def run_stops(run: Run, whole: Rehearsal, new: Hosts, found_by: FoundBy) -> RunStops:
    failures = ((host, failure) for host, own in sorted(whole.hosts.items()) for failure in own.failures)
    return RunStops(
        [
            _stop(each, host, run, found_by, is_new=host in new)
            for host, each in failures
            if each.once or host not in new
        ]
    )


@provides
def delegates(run: Run, whole: Rehearsal, new: Hosts) -> Delegates:
    places = {host: place for own in whole.hosts.values() for host, place in own.delegates.items()}
    known = set(run.inventory.group("all")).difference(new)
    spared = () if run.cluster.hosts else run.inventory.group("kube_control_plane")
    calls = {host: run.cluster.facts_of(host) for host in places if host in known and host not in spared}
    answers = {host: calls[host].answer() if host in calls else None for host in places if host not in new}
    return Delegates({host: (places[host], each) for host, each in answers.items() if not isinstance(each, HostFacts)})


def validates(place: Place) -> bool:
    """Whether the task is one of those with which kubespray checks the inventory."""
    return place.module == "assert" and any(fnmatchcase(place.file, f"roles/{each}") for each in ASSERTING_FILES)


def _stop(failure: Failure, host: str, run: Run, found_by: FoundBy, *, is_new: bool = True) -> Stop:
    fault, warn_only = failure.fault, run.settings(host).warn_only
    if defect := defect_of(failure):
        return Stop(failure, host, defect=defect, is_accepted="kubespray.defect" in warn_only)

    def failed(check: str) -> list[Finding]:
        found = [] if check in run.settings(host).skip else found_by(check, host if is_new else None)
        return [each for each in found if each.status is Status.FAIL and (not each.hosts or host in each.hosts)]

    names = {name.replace(FACT, "ansible_") for name in failure.reads}
    judges = [each for name, each in _JUDGED_BY.items() if name in names and fault.cause in (ASSERTION, FAIL_TASK)]
    judged = (each for check, cause in judges for each in failed(check) if cause in ("*", each.cause))
    checks = (
        ["kubespray.toolchain"] if fault.cause == NOT_BOOLEAN or spoiled_version(run.planner.variables(host)) else []
    )
    checks += ["inventory.groups", "inventory.facts"] if fault.host or fault.name.startswith("groups") else []
    reads_pin = any(name.endswith(("_version", "_arch")) for name in names)
    pins = [each for each in failed("version.pin") if each.subject in names] if reads_pin else []
    is_accepted = validates(failure.place) and "inventory.settings" in warn_only
    return Stop(failure, host, next(chain(pins, judged, *map(failed, checks)), None), is_accepted=is_accepted)

"""Gives cases to pre_remove and then, whatever its verdict, to remove-node.yml. kubectl alone judges the result."""

from __future__ import annotations

import json
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import yaml

from tests.lab import hosts
from tests.lab.departure import Departure, is_ready, join_quickly
from tests.lab.hosts import Host, Lab, LabError, Shape, tree, wait_until
from tests.lab.matrix import transcript
from tests.lab.matrix.case import fingerprint_of
from tests.lab.matrix.halves import IMPATIENT_SSH
from tests.lab.matrix.removal import results
from tests.lab.matrix.removal.case import Case, Invocation

# No fault goes away by itself, so these change how long remove-node.yml takes, and not how it ends.
_IMPATIENT = {"drain_timeout": "40s", "drain_grace_period": 30, "drain_retries": 1, "drain_retry_delay_seconds": 1}
_JOINED_AT_ONCE = 6
_PATIENCE = 120
"""For workloads to come back. The pods of a deleted Node are collected after about a minute."""


def work(checkout: Path, cases: Sequence[Case]) -> None:
    parties: dict[str, list[Case]] = {}
    for case in sorted(cases, key=lambda each: each.spends_lab):
        parties.setdefault(case.party, []).append(case)
    with hosts.kubespray_lab(checkout, Shape.LOCAL_PROXY) as lab, ExitStack() as stack:
        if any(case.spends_lab for case in cases):
            stack.callback(hosts.down, lab.name)
        spare = lab.add_host(f"spare-{uuid.uuid4().hex[:4]}")
        if not any(case.spends_lab for case in cases):
            stack.callback(lab.remove_host, spare)
        join_quickly(lab, spare)
        for name, party in parties.items():
            print(f"{name}: {len(party)} of the removal cases", flush=True)
            with tempfile.TemporaryDirectory(prefix="matrix-") as home, ExitStack() as cleanup:
                _run(lab, spare, party, Invocation(cleanup), Path(home))


def _run(lab: Lab, spare: Host, cases: Sequence[Case], invocation: Invocation, home: Path) -> None:
    with ThreadPoolExecutor(_JOINED_AT_ONCE) as pool:
        set_ups = {case: pool.submit(_set_up, lab, spare, case, invocation) for case in cases}
    for case in (case for case in cases if set_ups[case].exception()):
        print(f"{case.name} could not be set up: {set_ups[case].exception()}", flush=True)
    if not (olds := {case: each.result() for case, each in set_ups.items() if not each.exception()}):
        return
    cases = list(olds)
    _write_inventory(lab, spare, olds, invocation, home / "inventory")
    names = ",".join(old.host.name for old in olds.values())
    settings = {"node": invocation.node or names, "skip_confirmation": True, "scaleguard_report_dir": str(home)}
    limit = ("--limit", names) if invocation.is_limited else ()

    def play(playbook: str) -> hosts.Result:
        arguments = ("-i", str(home / "inventory"), "-b", "--forks=12", playbook, "-e", json.dumps(settings), *limit)
        env = {"ANSIBLE_SSH_ARGS": IMPATIENT_SSH}
        return lab.playbook(*arguments, home=home, cached_facts=invocation.cached_facts, env=env, timeout=1800)

    check = play("scaleguard.kube.pre_remove")
    report, removal = (home / "pre_remove.json").read_text(), play("remove-node.yml")

    def record(case: Case) -> None:
        old, definition = olds[case], fingerprint_of([case.set_up])
        harm, output = _harm(old, removal, is_alone=len(cases) == 1), check.output + removal.output
        own = results.Result(
            definition, old.host.name, len(cases), report, check.seconds, removal.seconds, harm, output
        )
        results.save(case, own)

    with ThreadPoolExecutor(len(cases)) as pool:
        list(pool.map(record, cases))


def _set_up(lab: Lab, spare: Host, case: Case, invocation: Invocation) -> Departure:
    name = f"{case.name.replace('_', '-')}-{uuid.uuid4().hex[:4]}"
    if case.control_plane:
        host = lab.host(case.control_plane)
        if not case.spends_lab:
            invocation.cleanup.callback(lab.kubectl, "uncordon", host.name)
    else:
        host = invocation.cleanup.enter_context(lab.new_host(name))
        if case.joins:
            join_quickly(lab, host)
    old = Departure(lab, host, spare, name)
    invocation.cleanup.callback(old.clear)
    case.set_up(old, invocation)
    return old


def _write_inventory(
    lab: Lab, spare: Host, olds: Mapping[Case, Departure], invocation: Invocation, directory: Path
) -> None:
    workers = [old.host for case, old in olds.items() if not case.control_plane]
    lab.write_inventory(directory, [spare, *workers], _IMPATIENT | invocation.variables)
    # Molecule's scenario may have removed one before.
    nodes, groups = lab.kubectl("get", "nodes", "-o=name").stdout, yaml.safe_load((directory / "hosts.yml").read_text())
    for gone in (host.name for host in lab.control_planes if f"node/{host.name}" not in nodes.split()):
        for group in groups.values():
            group["hosts"].pop(gone, None)
    documents = {"hosts.yml": groups} | {f"host_vars/{old.host.name}.yml": old.variables for old in olds.values()}
    tree.write(directory, {name: yaml.safe_dump(data, sort_keys=False) for name, data in documents.items()})


def _harm(old: Departure, removal: hosts.Result, *, is_alone: bool) -> str:
    stops = (transcript.stop(removal.output, host.name) for host in (old.host, *[old.spare] * is_alone))
    if stop := next(filter(None, stops), None):
        return f'fails at "{stop.task}"'
    if is_alone and removal.exit_code:
        return f"exits with {removal.exit_code}"
    if old.lab.kubectl("get", "node", old.host.name, "--ignore-not-found").stdout:
        return "succeeds; the Node remains"
    with suppress(LabError):
        wait_until(lambda: not _not_back(old), "the workloads", _PATIENCE, 5)
    return "succeeds; a pod stays Pending" if _not_back(old) else ""


def _not_back(old: Departure) -> bool:
    """A pod with a readiness probe never was Ready here, so it has only to run."""
    if not old.made:
        return False
    pods = [pod for pod in old.get("pods") if pod["spec"].get("nodeName") not in (None, old.host.name)]
    back = [pod["metadata"]["labels"]["app"] for pod in pods if is_ready(pod) or "readinessProbe" in str(pod["spec"])]
    return any(back.count(each["metadata"]["name"]) < each.get("spec", {}).get("replicas", 0) for each in old.made)

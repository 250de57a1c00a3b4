# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the run checked what it was meant to: against the right kubespray, and on each new host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._core.wording import some
from ..._ansible.controller import inventory_paths
from ..._checks.checkout import checkout
from ..._engine.faults import COMPLETED
from ..._plan.kubespray.checkout import checkouts_near
from ..._plan.kubespray.marks import Marks, marks_of_kubespray
from ..run import Run
from .scene import Scene


def judge_checkout(run: Run, scene: Scene) -> list[Finding]:
    if run.kubespray:
        return checkout(run.kubespray, Marks(), ())
    host = scene.hosts[0].name if scene.hosts else run.inventory.first_worker
    marks = marks_of_kubespray(run.inventory.variables(host), run.inventory.own_groups[host])
    return checkout(None, marks, checkouts_near([Path.cwd(), *inventory_paths()]))


def not_checked(run: Run, scene: Scene, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Some findings are all that is said of a host. Leaving them out must not make that host pass."""
    for each in findings:
        if each.check in run.settings(each.hosts[0] if each.hosts else None).skip and (gap := _gap(scene, each)):
            status = Status.UNKNOWN if each.status.blocks else Status.WARN
            message = f"{gap}, and scaleguard_skip leaves out {each.check}, which says why: {each.message}"
            yield replace(COMPLETED.own(problem(status, "not_checked", message, fix=each.fix)), hosts=each.hosts)


def _gap(scene: Scene, finding: Finding) -> str:
    checked = {host.name for host in scene.hosts}
    named = finding.evidence.get("hosts")
    if finding.check == "inventory.scope" and not checked:
        return "no host was checked"
    if finding.check == "inventory.operation" and isinstance(named, list) and not checked.issuperset(named):
        return f"nothing was checked on {some([host for host in named if host not in checked])}"
    if finding.check == "host.access" and finding.status is Status.WARN:
        return "nothing was checked on the host"
    return ""

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The user's kubespray: where it is, and what it requires and gets wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._ansible.controller import inventory_paths
from ..._engine.inputs import Hosts, MissingError, provides
from ..._plan.kubespray.checkout import Kubespray, checkouts_near
from ..._plan.kubespray.defects import DEFECTS, Defect, Situation
from ..._plan.kubespray.marks import Marks, marks_of_kubespray
from ..._plan.kubespray.node_settings import BadEntry, bad_entries
from ..._plan.kubespray.toolchain import Toolchain, read_toolchain
from ..._plan.kubespray.variables import HostVariables
from ..run import Run


@dataclass(frozen=True)
class Search:
    found: Kubespray | None
    marks: Marks = Marks()  # noqa: RUF009 - frozen
    """Where none was found: what only kubespray reads of the inventory, and the checkouts that lie near."""
    nearby: Sequence[Path] = ()


@dataclass(frozen=True)
class OddValues:
    entries: Sequence[BadEntry]
    texts_taken_for_true: Sequence[str]


@provides
def search(run: Run, hosts: Hosts) -> Search:
    if run.kubespray:
        return Search(run.kubespray)
    host = hosts[0] if hosts else run.inventory.first_worker
    marks = marks_of_kubespray(run.inventory.variables(host), run.inventory.own_groups[host])
    return Search(None, marks, checkouts_near([Path.cwd(), *inventory_paths()]))


@provides
def toolchain(run: Run, kubespray: Kubespray) -> Toolchain:
    return read_toolchain(
        kubespray, run.inventory.outside.command_line(), run.planner.variables(run.inventory.first_worker)
    )


@provides
def odd_values(run: Run, variables: HostVariables | None) -> OddValues:
    if not (run.kubespray and variables):
        raise MissingError
    return OddValues(list(bad_entries(variables, run.kubespray)), variables.texts_taken_for_true())


@provides
def defects_met(run: Run, kubespray: Kubespray, variables: HostVariables) -> Sequence[Defect]:
    inventory = run.inventory
    situation = Situation(
        kubespray,
        variables,
        run.planner.variables,
        inventory.group,
        inventory.play_hosts,
    )
    return [each for each in DEFECTS if each.strikes and each.strikes(situation)]

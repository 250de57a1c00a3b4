# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The user's kubespray: where it is, and what it asserts, requires and gets wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NewType

from ....module_utils._core.findings import skipped
from ..._ansible.controller import inventory_paths
from ..._engine.inputs import Each, Hosts, MissingError, provides
from ..._plan.kubespray.assertions import Assertion, Tried, assertions
from ..._plan.kubespray.checkout import Kubespray, checkouts_near
from ..._plan.kubespray.defects import DEFECTS, Defect, Situation
from ..._plan.kubespray.marks import Marks, marks_of_kubespray
from ..._plan.kubespray.toolchain import Toolchain, read_toolchain
from ..._plan.kubespray.variables import HostVariables
from ..run import Run

TriedOnce = NewType("TriedOnce", Sequence[Tried])
"""A task that runs once sees only the first host's variables, and stops every host."""


@dataclass(frozen=True)
class Search:
    found: Kubespray | None
    marks: Marks = Marks()  # noqa: RUF009 - frozen
    """Where none was found: what only kubespray reads of the inventory, and the checkouts that lie near."""
    nearby: Sequence[Path] = ()


@provides
def search(run: Run, hosts: Hosts) -> Search:
    if run.kubespray:
        return Search(run.kubespray)
    host = hosts[0] if hosts else run.inventory.first_worker
    marks = marks_of_kubespray(run.inventory.variables(host), run.inventory.own_groups[host])
    return Search(None, marks, checkouts_near([Path.cwd(), *inventory_paths()]))


@provides
def toolchain(kubespray: Kubespray) -> Toolchain:
    return read_toolchain(kubespray)


@provides
def asserted(kubespray: Kubespray, variables: Each[HostVariables]) -> Sequence[Assertion]:
    if not variables:
        raise MissingError(skipped("not_needed", "no host is new"))
    return list(assertions(kubespray, next(iter(variables.values()))))


@provides
def tried_once(asserted: Sequence[Assertion], variables: Each[HostVariables]) -> TriedOnce:
    return TriedOnce([each.try_with(next(iter(variables.values()))) for each in asserted if each.runs_once])


@provides
def tried(asserted: Sequence[Assertion], variables: HostVariables) -> Sequence[Tried]:
    return [each.try_with(variables) for each in asserted if not each.runs_once]


@provides
def defects_met(run: Run, kubespray: Kubespray, variables: HostVariables) -> Sequence[Defect]:
    inventory = run.inventory
    situation = Situation(
        kubespray,
        variables,
        run.planner.variables,
        inventory.group,
        inventory.play_hosts,
        run.workers,
        bool(inventory.limit),
        inventory.outside.command_line(),
    )
    return [each for each in DEFECTS if each.strikes(situation)]

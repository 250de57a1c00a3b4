# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Collects a site's own findings from the hosts of a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ...module_utils._core.findings import Finding
from .._engine.faults import judged
from .._site import VARIABLE, place, read_findings
from .run import Run


def site_findings(run: Run, stage: str, hosts: Sequence[str]) -> list[Finding]:
    """The variable is read on the judged `hosts`, and on any other host of the play for which a task has set it."""
    inventory = run.inventory
    in_play, verdicts = frozenset(inventory.play_hosts), frozenset(hosts)
    known = in_play.union(verdicts, inventory.group("all"))
    owners = [
        host for host in inventory.play_hosts if host in verdicts or VARIABLE in inventory.outside.set_facts(host)
    ]

    def given_by(owner: str) -> Iterator[Finding]:
        for finding in read_findings(inventory.variables(owner).get(VARIABLE), owner, stage, known):
            yield from place(finding, verdicts, in_play)

    return [finding for owner in owners or inventory.play_hosts[:1] for finding in judged(partial(given_by, owner))]

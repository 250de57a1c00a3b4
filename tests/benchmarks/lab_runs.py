# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Timed runs in the host lab."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.lab.hosts import Host, Lab

PRE_SCALE = "scaleguard.kube.pre_scale"


def seconds(
    lab: Lab,
    new: Sequence[Host],
    *arguments: str | Path,
    program: str = "ansible-playbook",
    exit_code: int = 0,
    cached_facts: bool = True,
) -> float:
    """Of one run from the kubespray checkout with `--limit` on the new hosts. It starts without SSH connections."""
    with tempfile.TemporaryDirectory() as scratch:
        inventory = lab.write_inventory(Path(scratch, "inventory"), new)
        command = ("-i", inventory, "-b", *arguments, "--limit", ",".join(host.name for host in new))
        run = lab.playbook(*command, program=program, home=Path(scratch), cached_facts=cached_facts)
    if run.exit_code != exit_code:
        raise SystemExit(f"{program} {arguments[0]} exited with {run.exit_code}:\n{run.output}")
    return run.seconds

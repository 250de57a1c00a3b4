# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The gate of the playbook scale: pre_scale, and what must be done before kubespray takes over."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...module_utils._core.records import to_plain
from ...module_utils._core.redaction import redact
from .._ansible.controller import option, say
from .._inputs.post_scale.snapshot import take_snapshot
from .._inputs.pre_scale.peers import Peers
from .._inputs.pre_scale.scale_start import ScaleStarted
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.next_command import post_scale_command
from . import pre_scale
from .stage import Gate


def hand_over(run: Run, gate: Gate, peers: Peers | None) -> Mapping[str, object]:
    if gate.stop:
        return {}
    if run.check_mode:
        say("With --check, scale.yml and post_scale are left out.\n")
        return {}
    # After a failure in scale.yml no later play runs, so this is the last chance to say it.
    command = redact(post_scale_command(option), run.workers)
    say(f"If scale.yml fails, this tells how far each node got:\n    {command}\n")
    return {
        "gathered": (peers or Peers()).gathered,
        "before": to_plain(take_snapshot(run)),
        "workers": [host for host in run.workers if host not in gate.dropped],
    }


STAGE = replace(
    pre_scale.STAGE, first=(Kubespray, ScaleStarted), last=(Peers,), finish=hand_over, outdates=("post_scale",)
)

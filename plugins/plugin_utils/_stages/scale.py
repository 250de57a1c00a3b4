# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The gate of the playbook scale: pre_scale, and what must be done before kubespray takes over."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...module_utils._core.records import to_plain
from ...module_utils._core.redaction import redact
from .._ansible.controller import option, say
from .._inputs.post_scale.snapshot import take_snapshot
from .._inputs.pre_scale.cluster import JoinedHosts
from .._inputs.pre_scale.peers import Peers
from .._inputs.pre_scale.quarantine import QuarantinedKubelets
from .._inputs.pre_scale.scale_start import ScaleStarted
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.as_json import stats
from .._report.handover import after_gate
from .._report.model import Report
from .._report.next_command import post_scale_command
from .._report.whole_run import WholeRun
from . import pre_scale
from .stage import Gate, Refusal


def hand_over(
    run: Run,
    report: Report,
    gate: Gate,
    peers: Callable[[], Peers | None],
    joined: Callable[[], JoinedHosts | None],
    kubelets: Callable[[], QuarantinedKubelets | None],
) -> Mapping[str, object]:
    whole = WholeRun(report, run.settings().report_dir, check_mode=run.check_mode)
    if gate.stop:
        return stats(report, after_gate(whole))
    if run.check_mode:
        say("With --check, scale.yml and post_scale are left out.\n")
        return stats(report, after_gate(whole))
    workers, old = [host for host in run.workers if host not in gate.dropped], joined() or ()
    new = sorted(set(workers).difference(old))
    limit = () if run.settings().node_selector else new  # post_scale takes only one of the two
    tries_pods = bool(limit or run.inventory.limit) and not any(
        run.settings(host).smoke_image for host in new or workers
    )
    # A run that is interrupted says nothing more.
    command = redact(post_scale_command(option, limit, tries_pods=tries_pods), run.workers)
    say(f"Kubespray changes the hosts from here on. If it fails, this tells how far each node got:\n    {command}\n")
    return {
        **stats(report, after_gate(replace(whole, runs_kubespray=True, joined=old, advice=command))),
        "gathered": (peers() or Peers()).gathered,
        "before": to_plain(take_snapshot(run)),
        "workers": workers,
        "new": new,
        "kubelets": {host: each for host, each in (kubelets() or {}).items() if host not in gate.dropped},
    }


def refused(report: Report, refusal: Refusal) -> Mapping[str, object]:
    return stats(report, after_gate(WholeRun(report, refusal.directory)))


STAGE = replace(
    pre_scale.STAGE,
    first=(Kubespray, ScaleStarted),
    last=(Peers, QuarantinedKubelets),
    finish=hand_over,
    refused=refused,
    outdates=("post_scale", "scale"),
)

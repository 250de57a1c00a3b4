# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The stage pre_scale from end to end, as its own role and the playbook `scale` run it."""

from __future__ import annotations

from dataclasses import replace

from ..._report.model import Outcome
from ..run import Run
from .coverage import judge_checkout, not_checked
from .judge import judge
from .observe import observe
from .set_up import Gathered, judge_set_up
from .slices import in_slice, is_slice


def pre_scale(run: Run, *, gathers: bool = False) -> tuple[Outcome, Gathered]:
    """With `gathers`, the caller hands the gathered facts to kubespray, so the fact cache need not have them."""
    scene = observe(run)
    findings = tuple(judge(scene))
    set_up, gathered = judge_set_up(run, scene, findings, gathers=gathers)
    findings = (*judge_checkout(run, scene), *findings, *set_up)
    findings = (*findings, *not_checked(run, scene, findings))
    if is_slice(run):
        findings = tuple(in_slice(run, scene, findings, then_scales=gathers))
    about = run.about_kubespray()
    if scene.cluster:
        version = next(iter(scene.cluster.api_servers), "")
        about["cluster"] = {"version": version, "server": scene.cluster.cluster_info.server, "via": scene.via}
    hosts = tuple(host.name for host in scene.hosts)
    names = (*map(run.node_name, hosts), *(node.name for node in (scene.cluster.nodes if scene.cluster else ())))
    outcome = Outcome(hosts, findings, about, names=names)
    if scene.canary.token:
        outcome = replace(outcome, changes="Nothing was changed but for the canary token.")
    return outcome, gathered

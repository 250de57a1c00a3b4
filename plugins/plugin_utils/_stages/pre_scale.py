# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Would the scale-out work?"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ...module_utils._core.module import answer
from ...module_utils._core.wording import some
from ...module_utils._kube.access import serve
from ...module_utils._kube.state import read_cluster
from ...module_utils._probes.host.facts import read_facts
from .._ansible.variables import flag
from .._engine.inputs import Hosts
from .._engine.settings import Settings
from .._inputs.pre_scale.as_new import AsNewStarted
from .._inputs.pre_scale.canary import CanaryToken
from .._inputs.pre_scale.cluster import Reading
from .._inputs.pre_scale.hosts import AsNewHosts
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.metrics import write_as_new
from .._report.model import Outcome, Report
from .as_new import as_if_new
from .slices import in_slice, is_slice
from .stage import Findings, Refusal, Stage


def outcome(
    run: Run,
    findings: Findings,
    hosts: Hosts | None,
    read: Reading | None,
    canary: CanaryToken | None,
    as_new: AsNewHosts | None,
) -> Outcome:
    about, cluster = run.about_kubespray(), read.cluster if read else None
    if read and cluster:
        version = next(iter(cluster.api_servers), "")
        about["cluster"] = {"version": version, "server": cluster.cluster_info.server, "via": read.access.via}
    nodes = [node.name for node in cluster.nodes] if cluster else []
    changes = "Nothing was changed except for the canary token." if canary and canary.token else "Nothing was changed."
    shown = tuple(in_slice(run, nodes, findings)) if is_slice(run) else findings
    if run.settings().as_new:
        shown = tuple(as_if_new(shown, hosts or (), as_new or ()))
        changes = f"Judged as if new: {some(as_new)}. {changes}" if as_new else changes
    return Outcome(hosts or (), shown, about, changes, names=(*nodes, *map(run.node_name, hosts or ())))


def write_metrics(settings: Settings, report: Report) -> Mapping[str, object]:
    if settings.as_new and settings.metrics_file:
        write_as_new(Path(settings.metrics_file), report)
    return {}


def refused(report: Report, refusal: Refusal) -> Mapping[str, object]:
    """A nightly check that could not start must not leave the verdict of the last one."""
    if (path := refusal.path("scaleguard_metrics_file")) and flag(refusal.variable("scaleguard_as_new")):
        write_as_new(Path(path), report)
    return {}


STAGE = Stage(
    "pre_scale",
    checks=(
        *("kubespray.checkout", "cluster.health", "inventory.scope", "host.access", "version.pin"),
        *("token.*", "cluster.capacity", "artifact.*", "version.*", "network.*", "host.*", "cluster.settings"),
        *("kubespray.toolchain", "kubespray.rehearsal", "inventory.*", "kubespray.*", "run.completed"),
    ),
    outcome=outcome,
    first=(Kubespray, AsNewStarted),
    finish=write_metrics,
    refused=refused,
    prepares=((answer, read_facts), (serve, read_cluster)),
    judges_failed_hosts=True,
)

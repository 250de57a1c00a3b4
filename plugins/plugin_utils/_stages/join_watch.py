# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Are there nodes that never joined?"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ...module_utils._kube.watch.model import Watch
from .._engine.inputs import Hosts
from .._engine.settings import Settings
from .._inputs.run import Run
from .._report.metrics import write_textfile
from .._report.model import Outcome, Report
from .stage import Findings, Stage


def outcome(run: Run, findings: Findings, hosts: Hosts | None, watch: Watch | None) -> Outcome:
    about = run.about_kubespray() | ({"cluster": {"version": watch.version, "via": run.cluster.via}} if watch else {})
    return Outcome(hosts or (), findings, about, by_subject=True, names=watch.nodes if watch else ())


def write_metrics(settings: Settings, report: Report, watch: Watch | None) -> Mapping[str, object]:
    if settings.metrics_file:
        write_textfile(Path(settings.metrics_file), report, watch)
    return {}


STAGE = Stage(
    "join_watch",
    checks=("cluster.health", "join.missing", "join.stuck", "join.token", "join.*", "alert.*"),
    outcome=outcome,
    finish=write_metrics,
    ignores_limit=True,
)

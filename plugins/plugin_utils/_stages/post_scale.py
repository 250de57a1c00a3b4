# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Do the new nodes work, and if not, where did each one stop?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .._inputs.post_scale.observations import Observations
from .._inputs.post_scale.quarantine import changes_of, decide
from .._inputs.post_scale.trial import changes_by
from .._inputs.run import Run
from .._plan.kubespray.checkout import Kubespray
from .._report.as_json import stats
from .._report.handover import after_post_scale
from .._report.model import Outcome, Report
from .before_the_kubelet import with_reasons
from .stage import Findings, Refusal, Stage


def outcome(run: Run, findings: Findings, observed: Observations) -> Outcome:
    about = run.about_kubespray()
    if observed.seen and observed.access:
        about["cluster"] = {"version": observed.seen.version, "via": observed.access.via}
    hosts = (*observed.subjects.values(), *observed.unfit)
    done = [*changes_by(observed.trial), *changes_of(observed.quarantine)]
    changes = f"Nothing was changed except for {', and '.join(done)}." if done else "Nothing was changed."
    return Outcome(hosts, findings, about, changes, names=observed.node_names)


def follow_up(run: Run, observed: Observations, report: Report) -> Mapping[object, object]:
    changed = _quarantine_ended(run, observed, report) or with_reasons(run, observed)
    return {Observations: changed} if changed else {}


def _quarantine_ended(run: Run, observed: Observations, report: Report) -> Observations | None:
    """The report has the user's policy and own findings in it, so only that can say who has passed."""
    failed_hosts = set(report.failed_hosts)
    failed = {name for name, host in observed.subjects.items() if host in failed_hosts}
    held = decide(run, observed.quarantine, observed.seen, observed.hosts, failed) if observed.seen else None
    return replace(observed, quarantine=held) if held else None


def finish(run: Run, report: Report) -> Mapping[str, object]:
    return _end_scale(report, run.arguments)


def refused(report: Report, refusal: Refusal) -> Mapping[str, object]:
    return _end_scale(report, refusal.arguments)


def _end_scale(report: Report, arguments: Mapping[str, object]) -> Mapping[str, object]:
    return stats(report, after_post_scale(report)) if "before" in arguments else {}


STAGE = Stage(
    "post_scale",
    checks=(
        "cluster.health",
        "inventory.scope",
        "node.registered",
        "node.ready",
        "node.spec",
        "node.*",
        "cluster.undisturbed",
    ),
    outcome=outcome,
    first=(Kubespray, Observations),
    follow_up=follow_up,
    finish=finish,
    refused=refused,
)

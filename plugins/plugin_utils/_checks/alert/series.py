# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the alert rules that a Prometheus has loaded can fire at all.

Recording rules are followed. The side of an `or` that has an alternative, the right side of `unless` and the inside of
`absent()` need not exist. A counter, or a gauge that has no series until an object exists, is a skip while its source
is scraped. So is a source that was never scraped, if the alert that the rule's annotation `silence_alert` names is
loaded and is not firing.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._kube.api import Failure
from ..._engine.checks import check
from ..._inputs.join_watch.prometheus.gaps import Gap, Why, gaps
from ..._inputs.join_watch.prometheus.model import Rule, Server

_FIXES = {
    "no_parser": "pip install promql-parser, into the Python that runs Ansible",
    "auth": "put a login into scaleguard_prometheus_url, as https://USER:PASSWORD@HOST",
    "not_prometheus": "correct scaleguard_prometheus_url; it ends before /api/v1, and redirects are not followed",
}


@check(
    "alert.series",
    "Every metric that a loaded Prometheus alert rule reads exists there.",
    fix="Use the metric's present name, scrape its source or load the rule that records it; else remove the alert.",
)
def series(server: Server | Failure) -> Iterator[Finding]:
    if isinstance(server, Failure):
        fix = _FIXES.get(server.cause, "bring Prometheus up, or correct scaleguard_prometheus_url")
        yield problem(Status.UNKNOWN, server.cause, server.message, fix=fix, subject="Prometheus")
    elif not server.alerts:
        fix = "load the collection's roles/join_watch/files/alerts.yml, or name the server that evaluates the rules"
        message = "Prometheus has no alert rule"
        yield problem(Status.WARN, "no_rules", message, fix=fix, subject="Prometheus", kind="server", name="Prometheus")
    else:
        for rule in server.alerts:
            yield from _audit(rule, server)


def _audit(rule: Rule, server: Server) -> Iterator[Finding]:
    if rule.error:
        message = f"{rule.name} cannot fire, as its evaluation fails: {rule.error}"
        yield _about(rule, Status.FAIL, "rule_error", message, f"correct the rule, in the group {rule.group}")
    elif rule.unparsed:
        message = f"promql-parser cannot read the expression of {rule.name}: {rule.unparsed}"
        yield _about(rule, Status.UNKNOWN, "unparsed", message, "pip install --upgrade promql-parser")
    else:
        found = [_gap(rule, gap, server) for gap in gaps(rule.reads, server)]
        yield from found or [passed("the metrics that the rule needs exist", subject=rule.name)]


def _gap(rule: Rule, gap: Gap, server: Server) -> Finding:
    status = Status.FAIL if gap.vital else Status.WARN
    lead = f"{rule.name} {'cannot fire' if gap.vital else 'cannot be trusted'}: it reads {gap.metric}"
    if gap.why is Why.RENAMED:
        fix = f"in the group {rule.group}, use {gap.detail}"
        return _about(rule, status, gap.why.value, f"{lead}, which has been renamed or dropped", fix)
    if gap.why is Why.NOT_COUNTED_YET:
        message = f"{gap.metric} has no samples yet, but its source is scraped, and may export it once there is cause"
        return skipped(gap.why.value, message, subject=rule.name)
    if gap.why is Why.NOT_EXPORTED:
        message = f"{rule.name} reads {gap.metric}, which no target exports now"
        fix = "check the name, the exporter's options and metric_relabel_configs"
        return _about(rule, Status.WARN, gap.why.value, message, fix)
    sentries = [each for each in server.alerts if each.name == rule.silence_alert]
    if sentries and not any(each.firing for each in sentries):
        message = f"Prometheus has no {gap.detail}; {rule.silence_alert} fires if that source is here but not scraped"
        return skipped("source_not_in_use", message, subject=rule.name)
    fix = "scrape the program that exports it, or load the rule that records it; else remove the alert"
    message, root = f"{lead}, and Prometheus has no {gap.detail} at all", f"{gap.detail} is not scraped"
    return _about(rule, status, gap.why.value, message, fix, root)


def _about(rule: Rule, status: Status, cause: str, message: str, fix: str, root: str = "") -> Finding:
    return problem(status, cause, message, fix=fix, subject=rule.name, root=root, kind="alert", name=rule.name)

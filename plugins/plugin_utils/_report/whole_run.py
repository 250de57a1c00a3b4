# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The verdict of the playbook scale, from its gate, what kubespray did, and post_scale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from ...module_utils._core.findings import BLOCKED, Finding, Status, problem
from ...module_utils._core.wording import some
from .._engine.faults import COMPLETED
from .model import HostResult, Report, Verdict, gravest

_RETRY = "fix the cause, and run again"


@dataclass(frozen=True)
class WholeRun:
    gate: Report
    directory: str
    """Of the reports."""
    runs_kubespray: bool = False
    joined: Sequence[str] = ()
    """The hosts that had a Node before."""
    check_mode: bool = False
    advice: str = ""
    """The command that runs post_scale on them."""
    after: Report | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    """By host, the task of kubespray's at which it failed."""

    def report(self) -> Report:
        stages = [self.gate, *filter(None, [self.after])]
        hosts = dict.fromkeys((*(host for stage in stages for host in stage.hosts), *self.failures))
        results = {host: self._result(host) for host in hosts}
        own = self._findings(results)
        lost = {host for each in own for host in each.hosts}
        verdicts = {
            host: Verdict.FAIL if host in lost else gravest(stage.hosts.get(host) for stage in stages) for host in hosts
        }
        is_cut_short = self.runs_kubespray and (self.after is None or bool(self.failures))
        outcome = replace(
            self.gate.outcome,
            hosts=tuple(hosts),
            changes="Kubespray was started." if self.runs_kubespray else "Nothing was changed.",
            afterwards=(self.advice,) if is_cut_short else (),
            results=results,
        )
        findings = (*own, *(each for stage in stages for each in stage.findings))
        return replace(
            self.gate,
            stage="scale",
            seconds=(datetime.now(timezone.utc) - self.gate.started).total_seconds(),
            outcome=outcome,
            findings=tuple(sorted(findings, key=lambda each: each.status.rank)),
            blocking=(*own, *(each for stage in stages for each in stage.blocking)),
            verdict=Verdict.FAIL if own else gravest(stage.verdict for stage in stages),
            hosts=verdicts,
        )

    def _result(self, host: str) -> HostResult:
        if self.gate.hosts.get(host) is Verdict.FAIL:
            return HostResult("blocked", f"blocked before any change: {_causes(self.gate.blocking, host)}")
        if not self.runs_kubespray:
            if self.gate.verdict is Verdict.FAIL and not self.check_mode:
                return HostResult("held_back", "not changed, as another host was blocked")
            return HostResult("checked", "checked, and not changed under --check")
        if host in self.failures:
            return HostResult(
                "kubespray_failed", f'failed in kubespray at "{self.failures[host]}"', self.failures[host]
            )
        if self.after and host in self.after.hosts:
            return self._afterwards(host, self.after)
        return self._unjudged()

    def _unjudged(self) -> HostResult:
        if self.after:
            return HostResult("not_verified", f"not verified: {_causes(self.after.blocking, '') or 'it was left out'}")
        for other, task in self.failures.items():
            return HostResult("unfinished", f'stopped part-way, as kubespray failed on {other} at "{task}"', task)
        return HostResult("unfinished", "the run ended before post_scale had judged the node")

    def _afterwards(self, host: str, after: Report) -> HostResult:
        if after.hosts[host] is not Verdict.FAIL:
            smoke = (each for each in after.findings if each.check == "node.smoke" and each.status is not Status.SKIP)
            is_tried = any(host in each.hosts for each in smoke)
            present = (
                "had joined before, and works" if is_tried else "had joined before, and is Ready; no pod was tried"
            )
            name, text = ("present", present) if host in self.joined else ("added", "added")
            warnings = _causes([each for each in after.findings if each.status is Status.WARN], host)
            return HostResult(name, f"{text}, with warnings: {warnings}" if warnings else text)
        own = [each for each in after.findings if host in each.hosts]
        failed = {each.check for each in after.blocking if host in each.hosts and each.status is not Status.UNKNOWN}
        held = "; it stays in quarantine" if any(each.evidence.get("tainted") for each in own) else ""
        if "node.registered" in failed:
            return HostResult("not_joined", f"did not join: {_causes(after.blocking, host)}")
        name, text = ("broken", "joined but broken") if failed else ("not_verified", "not verified")
        return HostResult(name, f"{text}: {_causes(after.blocking, host)}{held}")

    def _findings(self, results: Mapping[str, HostResult]) -> list[Finding]:
        """For what neither stage has a finding about."""
        alike: dict[HostResult, list[str]] = {}
        for host, result in results.items():
            is_left_out = result.name == "not_verified" and not (self.after and host in self.after.hosts)
            if result.name in ("held_back", "kubespray_failed", "unfinished") or is_left_out:
                alike.setdefault(result, []).append(host)
        if self.runs_kubespray and self.after is None and not alike:
            alike[self._unjudged()] = []
        fix = f"{_RETRY}; this tells how far each node got: {self.advice}" if self.runs_kubespray else _RETRY
        return [
            replace(COMPLETED.own(problem(Status.FAIL, result.name, result.text, fix=fix)), hosts=tuple(hosts))
            for result, hosts in alike.items()
        ]


def _causes(findings: Sequence[Finding], host: str) -> str:
    """The checks and causes that count against `host`, each root cause once."""
    own = [each for each in findings if host in each.hosts or not each.hosts]
    firsts: dict[str, str] = {}
    for each in [each for each in own if each.cause != BLOCKED] or own:
        name = f"{each.check} {each.cause}".strip()
        firsts.setdefault(each.root or name, name)
    return some(tuple(dict.fromkeys(firsts.values())), 3)

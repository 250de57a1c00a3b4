# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The entry point of the role post_scale."""

from __future__ import annotations

from dataclasses import replace

from ..module_utils._core.records import from_plain
from ..module_utils._kube.snapshot import Snapshot
from ..plugin_utils._engine.faults import blocked_by
from ..plugin_utils._report.model import Outcome
from ..plugin_utils._stages.action import StageAction
from ..plugin_utils._stages.post_scale.expectation import unfit_hosts
from ..plugin_utils._stages.post_scale.judge import CHAIN, judge
from ..plugin_utils._stages.post_scale.observe import observe
from ..plugin_utils._stages.post_scale.smoke import changes_by
from ..plugin_utils._stages.run import Run


class ActionModule(StageAction):
    STAGE = "post_scale"
    _VALID_ARGS = frozenset({"before", "workers"})

    @property
    def JUDGES_FAILED_HOSTS(self) -> bool:  # type: ignore[override]  # noqa: N802
        """Only `workers` tells a host that scale.yml lost from one that was dropped on purpose."""
        return "workers" in self._task.args

    def examine(self, run: Run) -> Outcome:
        if self.JUDGES_FAILED_HOSTS:
            passed = frozenset(self._task.args["workers"])
            run.workers = tuple(host for host in run.workers if host in passed)
        before = self._task.args.get("before")
        unfit = {} if run.settings().node_selector and not before else unfit_hosts(run)
        findings = [each for host, why in unfit.items() for each in blocked_by(replace(why, hosts=(host,)), CHAIN[1:])]
        about = run.about_kubespray()
        if unfit and len(unfit) == len(run.workers):
            return Outcome(tuple(unfit), tuple(findings), about)
        scene = observe(run, from_plain(Snapshot, before) if before else None, unfit)
        if scene.seen:
            about["cluster"] = {"version": scene.seen.version, "via": scene.via}
        hosts = (*scene.subjects.values(), *unfit)
        return Outcome(hosts, (*findings, *judge(scene)), about, changes_by(scene.smoke), names=scene.node_names)

# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Why scale.yml stopped before it installed a host's kubelet. No journal tells, but pre_scale's checks can."""

from __future__ import annotations

from contextlib import ExitStack, closing
from dataclasses import replace

from ...module_utils._checks.arrival import Clues, stopped
from ...module_utils._core.findings import Finding, Status
from .._engine.engine import Engine
from .._inputs.post_scale.kubelet_fault import NOT_INSTALLED
from .._inputs.post_scale.observations import Observations
from .._inputs.pre_scale.canary import CanaryToken
from .._inputs.run import Run

# In the order in which scale.yml meets their faults.
_CHECKS = (
    *("version.pin", "inventory.address", "inventory.settings", "host.packages", "host.sysctl"),
    *("artifact.file", "artifact.image", "kubespray.rehearsal"),
)


def with_reasons(run: Run, observed: Observations) -> Observations | None:
    """None where there is nothing to explain."""
    bare = {observed.hosts[name]: name for name, clues in observed.clues.items() if clues.fault == NOT_INSTALLED}
    if not (bare and run.kubespray):
        return None
    before = Run(run.inventory, "pre_scale", {"workers": list(bare)})
    before.remote.progress.doing = "looking for what stopped scale.yml"
    with closing(before.remote), ExitStack() as cleanup:
        given: dict[object, object] = {Run: before, ExitStack: cleanup, CanaryToken: CanaryToken(skipped="no_token")}
        findings = Engine("pre_scale", given, lambda host: run.settings(host).skip).run(_CHECKS) or ()
    explained: dict[str, Clues] = {}
    for finding in (each for each in findings if each.status is Status.FAIL):
        for name in (bare[host] for host in finding.hosts or bare if host in bare):
            explained.setdefault(name, replace(observed.clues[name], fault=_because(finding)))
    return replace(observed, clues={**observed.clues, **explained}) if explained else None


def _because(finding: Finding) -> Finding:
    root = f"the host has no kubelet service, and {finding.check} finds what stops scale.yml"
    return stopped(NOT_INSTALLED.cause, root, finding.message, finding.fix)

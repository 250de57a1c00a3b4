# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the checks of the run as a whole say with scaleguard_as_new, where scale.yml will run on no joined host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...module_utils._core.findings import Finding, Status, passed, problem, skipped
from ...module_utils._core.wording import some
from .._inputs.pre_scale.as_new import AS_NEW


def as_if_new(findings: Sequence[Finding], hosts: Sequence[str], as_new: Sequence[str]) -> Iterator[Finding]:
    for each in findings:
        if each.check == "inventory.scope" and each.cause in ("all_joined", "includes_joined"):
            yield replace(_scope(hosts, as_new), check=each.check)
        elif each.check == "inventory.mixed_change" and each.status is Status.FAIL:
            yield replace(skipped(AS_NEW, "scale.yml will not run on the hosts that have joined"), check=each.check)
        else:
            yield each


def _scope(hosts: Sequence[str], as_new: Sequence[str]) -> Finding:
    if hosts:
        return passed(f"judged as if they were new: {some(as_new) or 'none, as no worker in the limit has joined'}")
    message = "every host of kube_node in the limit is a control plane, and scale.yml adds only workers"
    return problem(Status.FAIL, "no_worker", message, fix="name a worker in --limit", root="there is no worker")

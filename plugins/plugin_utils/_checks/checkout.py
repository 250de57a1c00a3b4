# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the kubespray that will run was found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...module_utils._findings import Finding, Status, check, passed, problem, skipped
from .._kubespray.checkout import OPTION, Kubespray
from .._report.wording import some


@check(
    "kubespray.checkout",
    "An inventory that was written for kubespray is checked against a kubespray.",
    fix=f"Run from the checkout, put its `roles` into `roles_path`, or set `{OPTION}`. "
    "For plain kubeadm, add this check to `scaleguard_skip`.",
)
def checkout(found: Kubespray | None, marks: Sequence[str], nearby: Sequence[Path]) -> Iterator[Finding]:
    """`marks` are what only kubespray reads of the inventory. One alone may be a name that someone borrowed."""
    if found:
        yield passed(f"the kubespray in {found.path} was read ({found.source})")
    elif not marks:
        yield skipped("no_kubespray", "no kubespray was found, and the inventory is not written for one")
    else:
        message = (
            f"the inventory has kubespray's {some(marks)}, but no kubespray was found in roles_path, the working "
            "directory or the installed collections; so its downloads and versions were not checked, and the other "
            "findings are for a plain kubeadm join"
        )
        where = " or ".join(map(str, nearby[:3])) or "DIR (a git submodule must be checked out)"
        fix = f"set {OPTION}={where}; for plain kubeadm, add kubespray.checkout to scaleguard_skip"
        yield problem(Status.FAIL if len(marks) > 1 else Status.WARN, "not_found", message, fix=fix)

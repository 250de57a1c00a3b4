# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the kubespray that will run was found."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._inputs.pre_scale.kubespray import Search
from ..._plan.kubespray.checkout import OPTION


@check(
    "kubespray.checkout",
    "An inventory that was written for kubespray is checked against a kubespray.",
    fix=f"Run from the checkout, put its `roles` into `roles_path`, or set `{OPTION}`. "
    "For plain kubeadm, add this check to `scaleguard_skip`.",
)
def checkout(search: Search) -> Iterator[Finding]:
    """One mark alone may be a name that someone borrowed, and a checkout nearby may serve another cluster."""
    found, marks, nearby = search.found, search.marks, search.nearby
    names = [*marks.sure, *marks.likely]
    if found:
        yield passed(f"the kubespray in {found.path} was read ({found.source})")
    elif not (marks.sure or nearby or len(names) > 1):
        yield skipped("no_kubespray", "no kubespray was found, and the inventory is not written for one")
    else:
        seen = f"the inventory has kubespray's {some(names)}" if names else f"there is a kubespray in {nearby[0]}"
        message = (
            f"{seen}, but none was found in roles_path, the working directory or the installed collections; "
            "so what its playbook needs was not checked, and the other findings are for plain kubeadm"
        )
        where = " or ".join(map(str, nearby[:3])) or "DIR (a git submodule must be checked out)"
        fix = f"set {OPTION}={where}; for plain kubeadm, add kubespray.checkout to scaleguard_skip"
        is_plain = len(marks.sure) + bool(nearby) + bool(marks.likely) < 2
        yield problem(Status.WARN if is_plain else Status.FAIL, "not_found", message, fix=fix)

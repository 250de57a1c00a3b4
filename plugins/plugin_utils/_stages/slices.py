# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What pre_scale can still say in a slice of an AWX job, whose inventory lacks the hosts of the other slices.

AWX sorts the inventory's hosts by name and deals them out in turn, and a slice's fact cache lacks the other hosts too.
With `download_run_once`, the host that fetches for all is chosen from the slice.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...module_utils._core.findings import Finding, Status, problem
from ...module_utils._core.wording import some
from .._inputs.run import Run

_SLICED = "sliced"
_OR_RENAME = "if this job is not sliced, give its workflow a name other than its job template's"

_ACROSS_HOSTS = (
    *(
        "host.identity",
        "cluster.capacity",
        "kubespray.defect",
        "kubespray.rehearsal",
        "inventory.address",
        "inventory.groups",
    ),
    *("inventory.facts", "inventory.operation", "inventory.mixed_change", "inventory.settings"),
)
_OF_GROUP_SIZES = ("empty_group", "even_etcd")
_ON_CONTROL_PLANES = {
    "cluster.health": "which control-plane host is the first cannot be told in a slice",
    "network.api": "the addresses of the control-plane hosts in other slices were not tried",
}


def is_slice(run: Run) -> bool:
    """AWX tells a job nothing of its slice. But it runs the slices as a workflow that has the job template's name."""
    variables = run.inventory.variables(run.inventory.first_worker)
    template = variables.written("awx_job_template_name")
    return bool(template) and template == variables.written("awx_workflow_job_name")


def in_slice(run: Run, nodes: Sequence[str], findings: Sequence[Finding]) -> Iterator[Finding]:
    """A fault that was seen stands, but finding none proves nothing."""
    then_scales = run.stage == "scale"  # and then scale.yml gets the slice
    for each in findings:
        miscounted = each.check == "inventory.groups" and each.cause in _OF_GROUP_SIZES and not then_scales
        if miscounted or (each.status is Status.PASS and each.check in _ACROSS_HOSTS):
            message = "it needs the hosts of the other slices too"
            yield Finding(each.check, Status.SKIP, _SLICED, each.hosts, message=message)
        else:
            yield each
    if run.kubespray:
        yield from (
            Finding(check, Status.SKIP, _SLICED, message=message) for check, message in _ON_CONTROL_PLANES.items()
        )
    finding = problem(
        Status.WARN,
        _SLICED,
        "this job is one slice of several, so the checks that compare hosts with each other were not made",
        fix=f"set the job template's Job Slicing to 1; {_OR_RENAME}",
    )
    if then_scales and (unseen := _nodes_outside(run, nodes)):
        message = f"this job is one slice of several, so scale.yml would set up the new hosts without {some(unseen)}"
        finding = replace(finding, status=Status.FAIL, message=message)
    yield replace(finding, check="inventory.scope")


def _nodes_outside(run: Run, nodes: Sequence[str]) -> list[str]:
    known = set(map(run.node_name, (*run.inventory.group("kube_control_plane"), *run.inventory.group("kube_node"))))
    return [name for name in nodes if name not in known]
